#include "common/racks/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/json.h"

/* Members may be added within a version. */
#define REPORT_VERSION 1

static void copy_names(struct names *to, const struct names *from)
{
	for (uint32_t i = 0; i < from->count; i++)
		names_add(to, from->name[i]);
}

void rack_state_take_partitions(struct rack_state *state, const struct config *config)
{
	copy_names(&state->full_rack_partitions, &config->full_rack_partitions.names);
	copy_names(&state->lend_partitions, &config->lend_partitions.names);
}

void rack_state_take_segments(struct rack_state *state,
			      const struct job_segment segments[REPORT_SEGMENTS])
{
	char *end = state->segments =
		alloc_array(REPORT_SEGMENTS, sizeof(" 4294967295:4294967295"));

	for (const struct job_segment *s = segments; s < segments + REPORT_SEGMENTS; s++) {
		if (s->job_id)
			end += sprintf(end, " %u:%u", s->job_id, s->segment);
	}
}

bool rack_state_find_segment(const struct rack_state *state, uint32_t job_id, uint32_t *segment)
{
	char key[sizeof(" 4294967295:")];
	int length = snprintf(key, sizeof(key), " %u:", job_id);
	const char *found = state->segments ? strstr(state->segments, key) : NULL;

	*segment = 0;
	if (!found)
		return false;
	*segment = (uint32_t)strtoul(found + length, NULL, 10);
	return true;
}

void rack_state_clear(struct rack_state *state)
{
	for (uint32_t i = 0; i < state->hold_count; i++) {
		names_clear(&state->holds[i].failed);
		names_clear(&state->holds[i].held);
	}
	names_clear(&state->full_rack_partitions);
	names_clear(&state->lend_partitions);
	free(state->segments);
	free(state->holds);
	free(state->roles);
	free(state->kept);
	*state = (struct rack_state){0};
}

char *report_encode_layout(const struct cluster *cluster)
{
	json_object *root = json_object_new_object();
	json_object *racks = json_put_array(root, "racks");
	json_object *levels = json_put_array(root, "level_blocks");

	json_put_int(root, "version", REPORT_VERSION);
	for (uint32_t i = 0; i < cluster->level_count; i++)
		json_object_array_add(levels, json_object_new_int64(cluster->level_blocks[i]));
	for (uint32_t i = 0; i < cluster->rack_count; i++) {
		const struct rack *r = &cluster->racks[i];
		json_object *rack = json_append_object(racks);

		json_put_string(rack, "name", r->name);
		json_put_string(rack, "platform", r->platform->name);
		json_put_string(rack, "fabric", cluster->fabrics.name[r->fabric]);
		json_put_names(rack, "nodes", cluster->nodes.name + r->first_node, r->node_count);
		json_put_int(rack, "slice", r->slice_nodes);
		json_put_int(rack, "block", r->block);
		json_put_int(rack, "pool_reserve", cluster->pools[r->pool].reserve_racks);
	}
	return json_finish(root);
}

static void decode_rack(struct cluster *cluster, json_object *object, bool *ok)
{
	struct names nodes = {0};
	struct rack rack = {
		.name = (char *)json_read_string(object, "name", ok),
		.platform = platform_find(json_read_string(object, "platform", ok)),
		.slice_nodes = json_read_u32(object, "slice", ok),
		.block = json_read_u32(object, "block", ok),
	};

	json_read_names(object, "nodes", &nodes, ok);
	*ok = *ok && rack.platform && nodes.count && nodes.count <= RACK_MAX_NODES &&
	      cluster->nodes.count + nodes.count <= NAMES_MAX_IN_ALL;
	if (*ok) {
		cluster_add_rack(cluster, rack, json_read_string(object, "fabric", ok), &nodes);
		cluster->pools[cluster->racks[cluster->rack_count - 1].pool].reserve_racks =
			json_read_u32(object, "pool_reserve", ok);
	}
	names_clear(&nodes);
}

struct cluster *report_decode_layout(const char *text)
{
	struct cluster *cluster = alloc_array(1, sizeof(*cluster));
	json_object *root = json_tokener_parse(text);
	uint32_t count = 0;
	bool ok = true;
	json_object *racks = json_read_array(root, "racks", &count, &ok);
	uint32_t level_count = 0;
	json_object *levels = json_read_array(root, "level_blocks", &level_count, &(bool){true});

	for (uint32_t i = 0; i < level_count && i < BLOCKS_MAX_LEVELS; i++)
		cluster->level_blocks[cluster->level_count++] =
			(uint32_t)json_object_get_int(json_object_array_get_idx(levels, i));
	if (json_read_u32(root, "version", &ok) != REPORT_VERSION)
		ok = false;
	for (uint32_t i = 0; ok && i < count; i++)
		decode_rack(cluster, json_object_array_get_idx(racks, i), &ok);
	json_object_put(root);
	if (ok)
		return cluster;
	cluster_destroy(cluster);
	return NULL;
}

char *report_encode_state(const struct cluster *cluster, const struct rack_state *state)
{
	json_object *root = json_object_new_object();
	json_object *holds = json_put_array(root, "holds");
	char *kept = alloc_array(cluster->rack_count + 1, 1);

	for (uint32_t r = 0; r < cluster->rack_count; r++)
		kept[r] = state->kept[r] ? '1' : '0';
	json_put_string(root, "kept", kept);
	json_put_string(root, "roles", state->roles ? state->roles : "");
	json_put_string(root, "segments", state->segments ? state->segments : "");
	json_put_names(root, "full_rack_partitions", state->full_rack_partitions.name,
		       state->full_rack_partitions.count);
	json_put_names(root, "lend_partitions", state->lend_partitions.name,
		       state->lend_partitions.count);
	for (uint32_t i = 0; i < state->hold_count; i++) {
		const struct hold *h = &state->holds[i];
		json_object *hold = json_append_object(holds);

		json_put_int(hold, "job_id", h->job_id);
		json_put_int(hold, "age_ms", h->age_ms);
		json_put_names(hold, "failed", h->failed.name, h->failed.count);
		json_put_names(hold, "held", h->held.name, h->held.count);
	}
	free(kept);
	return json_finish(root);
}

bool report_decode_state(const struct cluster *cluster, const char *text, struct rack_state *state)
{
	json_object *root = json_tokener_parse(text);
	bool ok = true;
	const char *kept = json_read_string(root, "kept", &ok);
	const char *roles = json_read_string(root, "roles", &ok);
	json_object *holds = json_read_array(root, "holds", &state->hold_count, &ok);

	ok = ok && strlen(kept) == cluster->rack_count &&
	     (!*roles || strlen(roles) == cluster->nodes.count);
	state->roles = *roles ? alloc_string(roles) : NULL;
	state->segments = alloc_string(json_read_string(root, "segments", &(bool){true}));
	json_read_names(root, "full_rack_partitions", &state->full_rack_partitions, &(bool){true});
	json_read_names(root, "lend_partitions", &state->lend_partitions, &(bool){true});
	state->kept = alloc_array(cluster->rack_count, sizeof(*state->kept));
	state->holds = alloc_array(state->hold_count, sizeof(*state->holds));
	for (uint32_t r = 0; ok && r < cluster->rack_count; r++)
		state->kept[r] = kept[r] == '1';
	for (uint32_t i = 0, listed = 0; ok && i < state->hold_count; i++) {
		json_object *hold = json_object_array_get_idx(holds, i);

		state->holds[i].job_id = json_read_u32(hold, "job_id", &ok);
		state->holds[i].age_ms = json_read_u32(hold, "age_ms", &ok);
		json_read_names(hold, "failed", &state->holds[i].failed, &ok);
		json_read_names(hold, "held", &state->holds[i].held, &ok);
		listed += state->holds[i].failed.count + state->holds[i].held.count;
		ok = ok && listed <= NAMES_MAX_IN_ALL;
	}
	json_object_put(root);
	if (!ok)
		rack_state_clear(state);
	return ok;
}
