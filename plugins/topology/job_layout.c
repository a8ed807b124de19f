#include "plugins/topology/job_layout.h"

#include <stdlib.h>

#include "common/racks/segments.h"
#include "common/slurm/environment.h"
#include "plugins/ctld/job_env.h"

/*
 * The job's node list, cut wherever the rack changes. A rack's nodes are together, unless some
 * moved.
 */
struct stretches {
	uint32_t *nodes;
	char **racks;
	uint32_t count; /* 0 if a node is outside the racks */
};

static struct stretches find_stretches(bitstr_t *nodes)
{
	const struct racks *racks = racks_get();
	size_t most = (size_t)bit_set_count(nodes);
	struct stretches found = {alloc_array(most, sizeof(uint32_t)),
				  alloc_array(most, sizeof(char *)), 0};
	bool in_racks = bit_super_set(nodes, racks->in_racks);

	for (int i = 0, last = -1; in_racks && next_node_bitmap(nodes, &i); i++) {
		if (racks->rack_of[i] != last)
			found.racks[found.count++] = racks->cluster->racks[racks->rack_of[i]].name;
		last = racks->rack_of[i];
		found.nodes[found.count - 1]++;
	}
	return found;
}

/* With several topologies, or nodes that move, a node's own topology address may not name its rack.
 */
static void set_racks(job_record_t *job, const struct stretches *stretches)
{
	char *names = names_compress(stretches->racks, stretches->count);
	char *sizes = segments_describe(stretches->nodes, stretches->count, 0);
	char *text = alloc_format("%s:%s", sizes, names);

	if (stretches->count && strlen(text) <= ENV_MAX_BYTES)
		job_env_set(job, ENV_RACKS, text);
	else
		job_env_set(job, ENV_RACKS, NULL);
	free(text);
	free(sizes);
	free(names);
}

void job_layout_set_variables(job_record_t *job, bitstr_t *nodes, uint32_t segment)
{
	struct stretches stretches = find_stretches(nodes);
	char *text = segments_describe(stretches.nodes, stretches.count, segment);

	job_env_set_number(job, ENV_RUN, job->restart_cnt);
	job_env_set(job, ENV_SEGMENT_NODES, stretches.count ? text : NULL);
	if (RELEASE_HAS_TOPOLOGY_YAML)
		set_racks(job, &stretches);
	free(text);
	free(stretches.nodes);
	free(stretches.racks);
}

static void add_segment(list_t *list, bitstr_t *nodes)
{
	if (bit_ffs(nodes) >= 0)
		list_append(list, bitmap2node_name(nodes));
	bit_clear_all(nodes);
}

list_t *job_layout_list_segments(bitstr_t *nodes, uint32_t segment)
{
	const struct racks *racks = racks_get();
	list_t *list = list_create(xfree_ptr);
	bitstr_t *part = bit_alloc(node_record_count);

	for (uint32_t n = 0, count = 0; n < racks->cluster->nodes.count; n++) {
		if (!bit_test(nodes, racks->slurm_index[n]))
			continue;
		bit_set(part, racks->slurm_index[n]);
		if (++count % segment == 0)
			add_segment(list, part);
	}
	add_segment(list, part);
	FREE_NULL_BITMAP(part);
	return list;
}
