#include "common/power/tree.h"

#include <stdlib.h>
#include <string.h>

/*
 * Devices are numbered as written at first: the PowerName lines, the racks, and the one for the
 * rest.
 */
struct builder {
	const struct cluster *cluster;
	const struct power_config *power;
	struct diag *diag;
	struct power_tree *tree;
	uint32_t first_rack;
};

static void add_devices(struct builder *builder)
{
	struct power_tree *tree = builder->tree;
	const struct cluster *cluster = builder->cluster;

	tree->count = builder->first_rack + cluster->rack_count + 1;
	tree->devices = alloc_array(tree->count, sizeof(*tree->devices));
	for (uint32_t d = 0; d < builder->first_rack; d++) {
		const struct power_rule *rule = &builder->power->rules[d];

		tree->devices[d] = (struct power_device){
			.name = builder->power->names.name[d],
			.rule = rule,
			.parent = rule->parent,
			.limit_w = rule->limit_w,
		};
	}
	for (uint32_t r = 0; r < cluster->rack_count; r++) {
		const struct rack *rack = &cluster->racks[r];

		tree->devices[builder->first_rack + r] =
			(struct power_device){.name = rack->name, .parent = -1};
		for (uint32_t n = 0; n < rack->node_count; n++) {
			tree->feeds =
				alloc_grow(tree->feeds, tree->nodes.count, sizeof(*tree->feeds));
			tree->feeds[tree->nodes.count] =
				(struct power_feed){builder->first_rack + r, rack->platform, -1};
			names_add(&tree->nodes, cluster->nodes.name[rack->first_node + n]);
		}
	}
	tree->devices[tree->count - 1] = (struct power_device){.name = "", .parent = -1};
}

static void set_overhead(struct builder *builder, const struct rack *rack, double overhead_w)
{
	for (uint32_t n = 0; n < rack->node_count; n++)
		builder->tree->feeds[rack->first_node + n].overhead_w = overhead_w;
}

static void apply_rack_rules(struct builder *builder, const struct config *config,
			     const struct name_index *racks)
{
	const struct cluster *cluster = builder->cluster;

	/* The cluster's NodeOverhead speaks of the cluster's platform. */
	for (uint32_t r = 0; config->defaults.has_overhead && r < cluster->rack_count; r++) {
		if (cluster->racks[r].platform == config->defaults.platform)
			set_overhead(builder, &cluster->racks[r], config->defaults.overhead_w);
	}
	for (uint32_t line = 0; line < config->rack_rule_count; line++) {
		const struct rack_rule *rule = &config->rack_rules[line];

		for (uint32_t i = 0; i < rule->racks.count; i++) {
			int32_t r = name_index_find(racks, rule->racks.name[i]);

			if (r >= 0)
				builder->tree->devices[builder->first_rack + r].limit_w =
					rule->settings.limit_w;
			if (r >= 0 && rule->settings.has_overhead)
				set_overhead(builder, &cluster->racks[r],
					     rule->settings.overhead_w);
		}
	}
}

/* A generator drops a rack from the topology when its nodes are gone, so that is no error. */
static void hang_racks(struct builder *builder, uint32_t d, const struct name_index *racks)
{
	const struct power_rule *rule = &builder->power->rules[d];
	const struct names *names = &rule->members[FEEDS_RACKS];

	for (uint32_t i = 0, missing = 0; i < names->count; i++) {
		int32_t r = name_index_find(racks, names->name[i]);

		if (r >= 0)
			builder->tree->devices[builder->first_rack + r].parent = (int32_t)d;
		else if (missing++ == 0)
			diag_warn_at(builder->diag, rule->at, "there is no rack named %.80s",
				     names->name[i]);
	}
}

/*
 * The rack that holds all the device's nodes, if it has nothing else and no parent: a cabinet. Or
 * -1.
 */
static int32_t rack_around(const struct builder *builder, const struct power_rule *rule,
			   const struct name_index *nodes)
{
	const struct names *names = &rule->members[FEEDS_NODES];
	int32_t rack = -1;

	if (rule->parent >= 0 || rule->members[FEEDS_RACKS].count ||
	    rule->members[FEEDS_DEVICES].count)
		return -1;
	for (uint32_t i = 0; i < names->count; i++) {
		int32_t n = name_index_find(nodes, names->name[i]);

		if (n < 0 || builder->tree->feeds[n].device < builder->first_rack ||
		    (i && rack != (int32_t)builder->tree->feeds[n].device))
			return -1;
		rack = (int32_t)builder->tree->feeds[n].device;
	}
	return rack;
}

static bool hang_nodes(struct builder *builder, uint32_t d, const struct name_index *nodes)
{
	struct power_tree *tree = builder->tree;
	const struct power_rule *rule = &builder->power->rules[d];
	const struct names *names = &rule->members[FEEDS_NODES];
	int32_t rack = rack_around(builder, rule, nodes);

	if (rack >= 0)
		tree->devices[d].parent = rack;
	for (uint32_t i = 0; i < names->count; i++) {
		int32_t n = name_index_find(nodes, names->name[i]);

		if (n < 0) {
			tree->feeds =
				alloc_grow(tree->feeds, tree->nodes.count, sizeof(*tree->feeds));
			n = (int32_t)tree->nodes.count;
			tree->feeds[n] = tree->elsewhere;
			names_add(&tree->nodes, names->name[i]);
		}

		const struct power_device *before = &tree->devices[tree->feeds[n].device];

		if (rack < 0 && !before->rule && (before->parent >= 0 || before->limit_w > 0))
			return diag_fail_at(
				builder->diag, rule->at,
				"node %.80s is under two devices, %s and its rack %.80s; a part of "
				"a rack that has a Limit or is in Racks= may be in no Children=",
				names->name[i], tree->devices[d].name, before->name);
		tree->feeds[n].device = d;
	}
	return true;
}

/* Numbers the devices so that each is followed by all that it feeds. */
static void put_in_order(struct power_tree *tree)
{
	struct place {
		int32_t first_child, next_sibling;
		uint32_t number;
	} *places = alloc_array(tree->count, sizeof(*places));
	struct power_device *ordered = alloc_array(tree->count, sizeof(*ordered));
	int32_t first_root = -1;

	for (uint32_t d = 0; d < tree->count; d++)
		places[d].first_child = -1;
	for (int32_t d = (int32_t)tree->count - 1; d >= 0; d--) {
		int32_t parent = tree->devices[d].parent;
		int32_t *head = parent < 0 ? &first_root : &places[parent].first_child;

		places[d].next_sibling = *head;
		*head = d;
	}
	for (int32_t d = first_root, number = 0; d >= 0; number++) {
		int32_t parent = tree->devices[d].parent;

		places[d].number = (uint32_t)number;
		ordered[number] = tree->devices[d];
		if (parent >= 0) {
			ordered[number].parent = (int32_t)places[parent].number;
			ordered[number].depth = ordered[places[parent].number].depth + 1;
		}
		if (places[d].first_child >= 0) {
			d = places[d].first_child;
			continue;
		}
		while (d >= 0 && places[d].next_sibling < 0)
			d = tree->devices[d].parent;
		if (d >= 0)
			d = places[d].next_sibling;
	}
	for (uint32_t n = 0; n < tree->nodes.count; n++)
		tree->feeds[n].device = places[tree->feeds[n].device].number;
	free(tree->devices);
	tree->devices = ordered;
	free(places);
}

struct power_tree *power_tree_create(const struct cluster *cluster, const struct config *config,
				     struct diag *diag)
{
	struct power_tree *tree = alloc_array(1, sizeof(*tree));
	struct builder builder = {cluster, &config->power, diag, tree, config->power.names.count};
	struct names rack_names = {0};
	bool ok = true;

	for (uint32_t r = 0; r < cluster->rack_count; r++)
		names_add(&rack_names, cluster->racks[r].name);

	struct name_index *racks = name_index_create(&rack_names),
			  *nodes = name_index_create(&cluster->nodes);

	add_devices(&builder);
	tree->elsewhere = (struct power_feed){tree->count - 1, config->defaults.platform, -1};
	if (config->defaults.has_overhead)
		tree->elsewhere.overhead_w = config->defaults.overhead_w;
	apply_rack_rules(&builder, config, racks);
	for (uint32_t d = 0; d < builder.first_rack; d++)
		hang_racks(&builder, d, racks);
	for (uint32_t d = 0; ok && d < builder.first_rack; d++)
		ok = hang_nodes(&builder, d, nodes);
	name_index_destroy(nodes);
	name_index_destroy(racks);
	names_clear(&rack_names);
	if (!ok) {
		power_tree_destroy(tree);
		return NULL;
	}
	put_in_order(tree);
	return tree;
}

void power_tree_destroy(struct power_tree *tree)
{
	if (!tree)
		return;
	names_clear(&tree->nodes);
	free(tree->feeds);
	free(tree->devices);
	free(tree);
}

int32_t power_tree_find(const struct power_tree *tree, const char *name)
{
	for (uint32_t d = 0; d + 1 < tree->count; d++) {
		if (strcmp(tree->devices[d].name, name) == 0)
			return (int32_t)d;
	}
	return -1;
}

double power_feed_rest_w(const struct power_feed *feed, double sensed_w)
{
	bool has_own_overhead = feed->overhead_w >= 0;
	double overhead_w = has_own_overhead ? feed->overhead_w : feed->platform->overhead_w;

	if (sensed_w >= 0)
		return overhead_w + sensed_w;
	if (has_own_overhead)
		return overhead_w;
	return overhead_w + feed->platform->cpus_w;
}
