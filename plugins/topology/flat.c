#include "plugins/topology/flat.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "plugins/ctld/racks.h"
#include "plugins/topology/stock.h"

/* What the flat plugin may change of a node. Neighbours with the same cores share one copy of them.
 */
struct saved_node {
	avail_res_t resources;
	bitstr_t *cores;
};

static bitstr_t *copy_cores(bitstr_t *cores)
{
	return cores ? bit_copy(cores) : NULL;
}

static struct saved_node *save_nodes(const topology_eval_t *eval, bitstr_t *nodes, bitstr_t **cores)
{
	struct saved_node *saved = alloc_array((size_t)bit_set_count(nodes), sizeof(*saved));
	bitstr_t *copy = NULL;

	for (int i = 0, k = 0; next_node_bitmap(nodes, &i); i++, k++) {
		cores[i] = eval->avail_core[i];
		if (!copy || !cores[i] || bit_size(copy) != bit_size(cores[i]) ||
		    !bit_equal(copy, cores[i]))
			copy = copy_cores(cores[i]);
		saved[k] = (struct saved_node){*eval->avail_res_array[i], copy};
	}
	return saved;
}

static void restore_node(topology_eval_t *eval, int index, const struct saved_node *saved)
{
	avail_res_t *resources = eval->avail_res_array[index];

	/* The evaluation may have replaced this array. */
	uint16_t *cores_per_socket = resources->avail_cores_per_sock;

	*resources = saved->resources;
	resources->avail_cores_per_sock = cores_per_socket;
	FREE_NULL_BITMAP(eval->avail_core[index]);
	eval->avail_core[index] = copy_cores(saved->cores);
}

static void settle_nodes(topology_eval_t *eval, bitstr_t *nodes, bitstr_t **cores,
			 const struct saved_node *saved, bool keep)
{
	bitstr_t *copy = NULL;

	for (int i = 0, k = 0; next_node_bitmap(nodes, &i); i++, k++) {
		if (saved[k].cores != copy)
			FREE_NULL_BITMAP(copy);
		copy = saved[k].cores;
		eval->avail_core[i] = cores[i];
		if (!keep)
			restore_node(eval, i, &saved[k]);
	}
	FREE_NULL_BITMAP(copy);
}

/*
 * Runs a plugin on a copy of eval that has only these nodes, which also spares it copying
 * the cores of the whole cluster. `trial` has the node counts, and a node_map for the answer.
 */
static bool evaluate(topology_eval_t *eval, topology_eval_t *trial, bitstr_t *nodes,
		     int (*plugin)(topology_eval_t *eval))
{
	job_details_t *details = eval->job_ptr->details;
	uint16_t contiguous = details->contiguous;
	uint32_t least = trial->min_nodes;

	trial->avail_core = alloc_array((size_t)node_record_count, sizeof(bitstr_t *));

	struct saved_node *saved = save_nodes(eval, nodes, trial->avail_core);

	/* As under topology/block, the racks decide what is contiguous. */
	if (plugin == stock_flat_eval_nodes && bit_overlap_any(nodes, racks_get()->in_racks))
		details->contiguous = 0;

	bool ok =
		plugin(trial) == SLURM_SUCCESS && (uint32_t)bit_set_count(trial->node_map) >= least;

	details->contiguous = contiguous;
	settle_nodes(eval, nodes, trial->avail_core, saved, ok);
	if (ok)
		bit_copybits(eval->node_map, trial->node_map);
	free(saved);
	free(trial->avail_core);
	return ok;
}

/* Sets `nodes` to those that the flat plugin refused, if it does not take them all. */
static bool take_pinned(topology_eval_t *eval, bitstr_t *nodes)
{
	topology_eval_t trial = *eval;

	/* Unpinned, the flat plugin stops as soon as it has the CPUs, and trims a segment. */
	trial.min_nodes = trial.req_nodes = trial.max_nodes = (uint32_t)bit_set_count(nodes);
	trial.node_map = bit_copy(nodes);

	bool ok = evaluate(eval, &trial, nodes, stock_flat_eval_nodes);

	if (!ok)
		bit_and_not(nodes, trial.node_map);
	FREE_NULL_BITMAP(trial.node_map);
	return ok;
}

/*
 * The flat plugin takes required nodes in one pass, and others in time that grows with the square
 * of the racks. But of required ones, it does not tell which it refuses.
 */
static bool take_as_required(topology_eval_t *eval, bitstr_t *nodes)
{
	job_details_t *details = eval->job_ptr->details;
	bitstr_t *copy = bit_copy(nodes);

	details->req_node_bitmap = nodes;

	bool ok = take_pinned(eval, copy);

	details->req_node_bitmap = NULL;
	FREE_NULL_BITMAP(copy);
	return ok;
}

bool flat_take_exactly(topology_eval_t *eval, bitstr_t *nodes)
{
	return (!eval->job_ptr->details->req_node_bitmap && take_as_required(eval, nodes)) ||
	       take_pinned(eval, nodes);
}

bool flat_choose_among(topology_eval_t *eval, bitstr_t *nodes, uint32_t most)
{
	topology_eval_t trial = *eval;

	trial.max_nodes = MIN(trial.max_nodes, most);
	trial.req_nodes = MIN(trial.req_nodes, most);
	trial.node_map = bit_copy(nodes);

	bool ok = evaluate(eval, &trial, nodes, stock_flat_eval_nodes);

	FREE_NULL_BITMAP(trial.node_map);
	return ok;
}

bool flat_delegate(topology_eval_t *eval, bitstr_t *nodes, int (*plugin)(topology_eval_t *eval))
{
	topology_eval_t trial = *eval;

	trial.node_map = bit_copy(nodes);

	bool ok = evaluate(eval, &trial, nodes, plugin);

	FREE_NULL_BITMAP(trial.node_map);
	return ok;
}
