#include "plugins/topology/flat.h"

#include <stdlib.h>

#include "common/alloc.h"
#include "plugins/topology/racks.h"
#include "plugins/topology/stock.h"

static avail_res_t *save_nodes(const topology_eval_t *eval, bitstr_t *nodes, bitstr_t **cores)
{
	avail_res_t *saved = alloc_array((size_t)bit_set_count(nodes), sizeof(*saved));

	for (int i = 0, k = 0; next_node_bitmap(nodes, &i); i++, k++) {
		saved[k] = *eval->avail_res_array[i];
		cores[i] = eval->avail_core[i] ? bit_copy(eval->avail_core[i]) : NULL;
	}
	return saved;
}

static void settle_nodes(topology_eval_t *eval, bitstr_t *nodes, bitstr_t **cores,
			 const avail_res_t *saved, bool keep)
{
	for (int i = 0, k = 0; next_node_bitmap(nodes, &i); i++, k++) {
		avail_res_t *resources = eval->avail_res_array[i];

		if (keep) {
			FREE_NULL_BITMAP(eval->avail_core[i]);
			eval->avail_core[i] = cores[i];
			continue;
		}
		FREE_NULL_BITMAP(cores[i]);

		/* The evaluation may have replaced this array. */
		uint16_t *cores_per_socket = resources->avail_cores_per_sock;

		*resources = saved[k];
		resources->avail_cores_per_sock = cores_per_socket;
	}
}

/*
 * Runs the flat plugin on a copy of eval that has only these nodes, which also spares it copying
 * the cores of the whole cluster. `trial` has the node counts, and a node_map for the answer.
 */
static bool evaluate(topology_eval_t *eval, topology_eval_t *trial, bitstr_t *nodes)
{
	job_details_t *details = eval->job_ptr->details;
	uint16_t contiguous = details->contiguous;
	uint32_t least = trial->min_nodes;

	trial->avail_core = alloc_array((size_t)node_record_count, sizeof(bitstr_t *));

	avail_res_t *saved = save_nodes(eval, nodes, trial->avail_core);

	/* As under topology/block, the racks decide what is contiguous. */
	if (bit_overlap_any(nodes, racks_get()->in_racks))
		details->contiguous = 0;

	bool ok = stock_flat.eval_nodes(trial) == SLURM_SUCCESS &&
		  (uint32_t)bit_set_count(trial->node_map) >= least;

	details->contiguous = contiguous;
	settle_nodes(eval, nodes, trial->avail_core, saved, ok);
	if (ok)
		bit_copybits(eval->node_map, trial->node_map);
	free(saved);
	free(trial->avail_core);
	return ok;
}

bool flat_take_exactly(topology_eval_t *eval, bitstr_t *nodes)
{
	topology_eval_t trial = *eval;

	/* Unpinned, the flat plugin stops as soon as it has the CPUs, and trims a segment. */
	trial.min_nodes = trial.req_nodes = trial.max_nodes = (uint32_t)bit_set_count(nodes);
	trial.node_map = bit_copy(nodes);

	bool ok = evaluate(eval, &trial, nodes);

	if (!ok)
		bit_and_not(nodes, trial.node_map);
	FREE_NULL_BITMAP(trial.node_map);
	return ok;
}

bool flat_choose_among(topology_eval_t *eval, bitstr_t *nodes, uint32_t most)
{
	topology_eval_t trial = *eval;

	trial.max_nodes = MIN(trial.max_nodes, most);
	trial.req_nodes = MIN(trial.req_nodes, most);
	trial.node_map = bit_copy(nodes);

	bool ok = evaluate(eval, &trial, nodes);

	FREE_NULL_BITMAP(trial.node_map);
	return ok;
}
