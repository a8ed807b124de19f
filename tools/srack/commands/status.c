/* srack status: a row a rack. */
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/json.h"
#include "common/base/number.h"
#include "common/link/live_racks.h"
#include "common/racks/roles.h"
#include "tools/srack/cli/command.h"

static const struct role_name {
	enum role role;
	const char *key;
	const char *heading;
	const char *words;
} role_names[] = {
	{ROLE_IN_USE, "in_use", "USED", "in use"}, {ROLE_HELD, "held", "HELD", "held"},
	{ROLE_IDLE, "idle", "IDLE", "idle"},	   {ROLE_SPARE, "spare", "SPARE", "spare"},
	{ROLE_DOWN, "down", "DOWN", "down"},	   {ROLE_LENT, "lent", "LENT", "lent"},
};

struct widths {
	uint32_t name;
	uint32_t fabric; /* 0: no rack has one */
	uint32_t map;
	size_t roles; /* the last is shown only while a node is lent */
};

static struct widths measure(const struct cluster *cluster, const char *roles)
{
	struct widths widths = {strlen("RACK"), 0, strlen("MAP"),
				ARRAY_COUNT(role_names) - !strchr(roles, ROLE_LENT)};

	for (const struct rack *r = cluster->racks; r < cluster->racks + cluster->rack_count; r++) {
		uint32_t fabric = (uint32_t)strlen(cluster->fabrics.name[r->fabric]);

		widths.name = max_u32(widths.name, (uint32_t)strlen(r->name));
		widths.map = max_u32(widths.map, r->node_count);
		if (fabric)
			widths.fabric = max_u32(widths.fabric, max_u32(fabric, strlen("FABRIC")));
	}
	return widths;
}

static void print_start_of_row(struct widths widths, const char *name, const char *platform,
			       const char *fabric)
{
	command_print_text(name, (int)widths.name + 2);
	printf("%-12s", platform);
	if (widths.fabric)
		command_print_text(*fabric ? fabric : "-", (int)widths.fabric + 2);
}

static void print_rack(const struct live_racks *racks, struct widths widths, uint32_t r)
{
	const struct rack *rack = &racks->cluster->racks[r];

	print_start_of_row(widths, rack->name, rack->platform->name,
			   racks->cluster->fabrics.name[rack->fabric]);
	printf("%-*.*s ", (int)widths.map, (int)rack->node_count,
	       racks->state.roles + rack->first_node);
	for (size_t i = 0; i < widths.roles; i++)
		printf(" %*u", (int)strlen(role_names[i].heading),
		       roles_count(rack, racks->state.roles, role_names[i].role));
	puts(racks->reserve[r] ? "  reserve" : "");
}

static void print_names(const char *before, const struct names *names)
{
	char *text = names_compress(names->name, names->count);

	printf("%s", before);
	command_print_text(names->count ? text : "none", 0);
	free(text);
}

static void print_hold(const struct hold *hold)
{
	if (hold->job_id)
		printf("Job %u", hold->job_id);
	else
		printf("A job");
	printf(" has been failing over for %.1f s:", hold->age_ms / 1000.0);
	print_names(" lost ", &hold->failed);
	print_names(", holds ", &hold->held);
	putchar('\n');
}

static void print_table(const struct live_racks *racks, const bool *shown)
{
	const struct cluster *cluster = racks->cluster;
	struct widths widths = measure(cluster, racks->state.roles);
	uint32_t totals[ARRAY_COUNT(role_names)] = {0}, count = 0, reserve = 0;

	print_start_of_row(widths, "RACK", "PLATFORM", "FABRIC");
	printf("%-*s ", (int)widths.map, "MAP");
	for (size_t i = 0; i < widths.roles; i++)
		printf(" %s", role_names[i].heading);
	putchar('\n');
	for (uint32_t r = 0; r < cluster->rack_count; r++) {
		if (!shown[r])
			continue;
		print_rack(racks, widths, r);
		count++;
		reserve += racks->reserve[r];
		for (size_t i = 0; i < widths.roles; i++)
			totals[i] += roles_count(&cluster->racks[r], racks->state.roles,
						 role_names[i].role);
	}
	printf("\n%u rack%s, %u in reserve. Nodes:", count, count == 1 ? "" : "s", reserve);
	for (size_t i = 0; i < widths.roles; i++)
		printf("%s %u %s (%c)", i ? "," : "", totals[i], role_names[i].words,
		       role_names[i].role);
	putchar('\n');
	for (uint32_t i = 0; i < racks->state.hold_count; i++)
		print_hold(&racks->state.holds[i]);
}

static void put_rack(json_object *object, const struct live_racks *racks, uint32_t r)
{
	const struct rack *rack = &racks->cluster->racks[r];
	const char *roles = racks->state.roles + rack->first_node;
	char *map = alloc_format("%.*s", (int)rack->node_count, roles);

	json_put_string(object, "name", rack->name);
	json_put_string(object, "platform", rack->platform->name);
	json_put_string(object, "fabric", racks->cluster->fabrics.name[rack->fabric]);
	json_put_int(object, "slice_nodes", rack->slice_nodes);
	json_put_bool(object, "reserve", racks->reserve[r]);
	json_put_string(object, "map", map);
	for (size_t i = 0; i < ARRAY_COUNT(role_names); i++)
		json_put_int(object, role_names[i].key,
			     roles_count(rack, racks->state.roles, role_names[i].role));

	json_object *nodes = json_put_array(object, "nodes");

	for (uint32_t n = 0; n < rack->node_count; n++) {
		json_object *node = json_append_object(nodes);

		json_put_string(node, "name", racks->cluster->nodes.name[rack->first_node + n]);
		for (size_t i = 0; i < ARRAY_COUNT(role_names); i++) {
			if (roles[n] == (char)role_names[i].role)
				json_put_string(node, "role", role_names[i].key);
		}
	}
	free(map);
}

static void print_json(const struct live_racks *racks, const bool *shown)
{
	json_object *root = json_object_new_object();
	json_object *list = json_put_array(root, "racks");
	json_object *holds = json_put_array(root, "holds");

	for (uint32_t r = 0; r < racks->cluster->rack_count; r++) {
		if (shown[r])
			put_rack(json_append_object(list), racks, r);
	}
	for (uint32_t i = 0; i < racks->state.hold_count; i++) {
		const struct hold *hold = &racks->state.holds[i];
		json_object *object = json_append_object(holds);

		if (hold->job_id)
			json_put_int(object, "job_id", hold->job_id);
		else
			json_object_object_add(object, "job_id", NULL);
		json_put_int(object, "age_ms", hold->age_ms);
		json_put_names(object, "failed", hold->failed.name, hold->failed.count);
		json_put_names(object, "held", hold->held.name, hold->held.count);
	}
	command_print_json(root);
}

/* With no names, all. Returns the first name that is no rack, or NULL. */
static const char *mark_shown(const struct cluster *cluster, const struct names *wanted,
			      bool *shown)
{
	struct names all = {0};
	const char *unknown = NULL;

	for (uint32_t r = 0; r < cluster->rack_count; r++) {
		names_add(&all, cluster->racks[r].name);
		shown[r] = !wanted->count;
	}

	struct name_index *index = name_index_create(&all);

	for (uint32_t i = 0; !unknown && i < wanted->count; i++) {
		int32_t r = name_index_find(index, wanted->name[i]);

		if (r < 0)
			unknown = wanted->name[i];
		else
			shown[r] = true;
	}
	name_index_destroy(index);
	names_clear(&all);
	return unknown;
}

static int show(const struct names *wanted, bool json)
{
	struct live_racks racks;
	struct diag diag = {0};

	slurm_init(NULL);
	if (!live_racks_load(&racks, &diag))
		return command_fail(EXIT_FAILURE, "%s", diag.error);

	bool *shown = alloc_array(racks.cluster->rack_count, sizeof(*shown));
	const char *unknown = mark_shown(racks.cluster, wanted, shown);

	if (unknown)
		command_fail(EXIT_FAILURE, "there is no rack named %s", unknown);
	else if (json)
		print_json(&racks, shown);
	else
		print_table(&racks, shown);
	free(shown);
	live_racks_clear(&racks);
	return unknown ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run_status(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {COMMON_OPTIONS};
	struct names wanted = {0};
	bool json = false;
	int status = EXIT_SUCCESS;

	command_next_option(command, argc, argv, options, &json);
	for (int i = optind; status == EXIT_SUCCESS && i < argc; i++) {
		if (!names_expand(&wanted, argv[i]))
			status = command_fail(EXIT_USAGE,
					      "'%s' is not a list of racks, such as r[001-004]",
					      argv[i]);
	}
	if (status == EXIT_SUCCESS)
		status = show(&wanted, json);
	names_clear(&wanted);
	return status;
}

const struct command status_command = {
	"status",
	"show each rack's nodes and the failovers under way (the default)",
	"Usage: srack [status] [--json] [RACKS...]\n\n"
	"Shows a row for each rack, or for those named. In the map, a node is\n"
	"  #  in use     H  held for a failover     .  idle     s  spare     x  down or drained\n"
	"  L  lent to a borrower\n",
	run_status,
};
