/*
 * Slurm asks the same way whether a job could ever run, when it could, whom it would preempt, and
 * for the real start. A busy node in node_map is shared, or imagined free. The planner takes such a
 * node without adding to its rack's use, and that is right in every case.
 */
#include "plugins/topology/eval.h"

#include <stdlib.h>
#include <string.h>

#include "common/placement/lending.h"
#include "common/placement/replan.h"
#include "common/placement/sizing.h"
#include "plugins/ctld/layout.h"
#include "plugins/ctld/translate.h"
#include "plugins/topology/backfill.h"
#include "plugins/topology/flat.h"
#include "plugins/topology/job_layout.h"
#include "plugins/topology/stock.h"

/* How often to plan again without nodes that the flat plugin refused. */
#define MAX_PLANS 16

/* The low byte of Slurm's weight favours free GPUs, which would scatter sharing jobs. */
#define WEIGHT_MASK (~UINT64_C(0xff))

struct question {
	topology_eval_t *eval;
	job_record_t *job;
	const struct racks *racks;
	char *roles;
	uint8_t *flags;
	uint64_t *weights;
	struct amount *node_resources;
	struct sized_request request;
};

static struct sized_request describe_request(const topology_eval_t *eval)
{
	const job_record_t *job = eval->job_ptr;
	const job_details_t *details = job->details;
	uint32_t least = eval->min_nodes, limit = eval->max_nodes;
	uint64_t gpus = translate_gpus_per_job(job);

	if (details->req_node_bitmap)
		least = MAX(least, (uint32_t)bit_set_count(details->req_node_bitmap));
	if (details->num_tasks && !details->ntasks_per_node)
		limit = MIN(limit, MAX(details->num_tasks, least));
	/* Every node gets a GPU, so there are no more nodes than GPUs. */
	if (gpus)
		limit = (uint32_t)MIN(limit, MAX(gpus, least));

	/* A range gets as many nodes as fit, unless it only bounds a number of GPUs. */
	uint32_t most = MIN(MAX(eval->req_nodes, least), limit);
	uint32_t segment = translate_plan_request(job, least, most).segment;

	if (segment && details->max_nodes && (gpus || most == least))
		most = MIN(ROUNDUP(least, segment) * segment, limit);
	else if (gpus)
		most = least;
	return (struct sized_request){
		.plan = translate_plan_request(job, least, most),
		.node_limit = limit,
		.total = {details->min_cpus, (uint32_t)MIN(gpus, UINT32_MAX)},
		.only_leftovers = true,
	};
}

/* Whether no job has a core of this offered node, at the moment that Slurm asks about. */
static bool is_wholly_free(const struct question *q, int index)
{
	const node_record_t *node = node_record_table_ptr[index];
	uint32_t threads = (uint32_t)job_mgr_determine_cpus_per_core(q->job->details, index);

	return q->job->details->whole_node & WHOLE_NODE_REQUIRED ||
	       q->eval->avail_res_array[index]->max_cpus >= node->cpus_efctv / node->tpc * threads;
}

static void describe_nodes(struct question *q)
{
	const topology_eval_t *eval = q->eval;
	bitstr_t *eligible = translate_eligible_nodes(q->job);

	translate_add_flag(q->flags, eligible, NODE_ELIGIBLE);
	translate_add_flag(q->flags, q->job->details->req_node_bitmap, NODE_REQUIRED);
	capacity_add_role_flags(q->racks->cluster, q->roles, q->flags);
	for (uint32_t n = 0; n < q->racks->cluster->nodes.count; n++) {
		int index = q->racks->slurm_index[n];

		if (!bit_test(eval->node_map, index))
			continue;
		q->flags[n] |= NODE_OFFERED | NODE_ELIGIBLE;
		q->weights[n] = node_record_table_ptr[index]->sched_weight & WEIGHT_MASK;
		q->node_resources[n] = (struct amount){eval->avail_res_array[index]->avail_cpus,
						       eval->avail_res_array[index]->avail_gpus};
		if (q->request.only_leftovers && is_wholly_free(q, index))
			q->request.only_leftovers = false;
	}
	FREE_NULL_BITMAP(eligible);
}

/*
 * Backfill's question never starts the job, so a node whose jobs it imagines gone can count as
 * idle. So can one that the job could never have: backfill will not imagine its jobs gone, and
 * would never plan for this job while others keep that node busy.
 */
static void look_ahead(struct question *q)
{
	for (uint32_t n = 0; n < q->racks->cluster->nodes.count; n++) {
		int index = q->racks->slurm_index[n];

		if (q->racks->holds[index])
			q->flags[n] &= ~NODE_OFFERED;
		else if (q->flags[n] & NODE_IN_USE &&
			 (q->flags[n] & NODE_OFFERED ? is_wholly_free(q, index)
						     : !(q->flags[n] & NODE_ELIGIBLE)))
			q->flags[n] &= ~NODE_IN_USE;
	}
}

static bool plan(const struct question *q, bool restart, bool *chosen)
{
	struct node_view view = {q->flags, q->weights};

	if (restart)
		return replan_job(q->racks->cluster, view, &q->request.plan, chosen);
	return sizing_plan_job(q->racks->cluster, view, &q->request, chosen);
}

/* Takes refused nodes off the offer; false if there are none, so planning again is no use. */
static bool withdraw(struct question *q, bitstr_t *refused)
{
	for (uint32_t n = 0; n < q->racks->cluster->nodes.count; n++) {
		if (bit_test(refused, q->racks->slurm_index[n]))
			q->flags[n] &= ~NODE_OFFERED;
	}
	return bit_ffs(refused) >= 0;
}

static void note_plan(const struct question *q)
{
	if (!backfill_is_asking(q->job) || racks_is_lend_partition(q->job->part_ptr))
		return;

	bool *chosen = racks_from_bitmap(q->eval->node_map);

	backfill_note_plan(q->job, chosen);
	free(chosen);
}

/* In a tree or flat topology Slurm's plugin chooses, among nodes that can all be spared. */
static bool let_slurm_place(struct question *q)
{
	bool *allowed = alloc_array(q->racks->cluster->nodes.count, sizeof(*allowed));
	bitstr_t *outside = bit_copy(q->eval->node_map);

	capacity_allow_most(q->racks->cluster, (struct node_view){q->flags, q->weights},
			    q->request.plan.full_rack, allowed);

	bitstr_t *nodes = racks_to_bitmap(allowed);

	bit_and_not(outside, q->racks->in_racks);
	bit_or(nodes, outside);

	bool placed = flat_delegate(q->eval, nodes, stock_eval_nodes);

	FREE_NULL_BITMAP(nodes);
	FREE_NULL_BITMAP(outside);
	free(allowed);
	return placed;
}

static bool place_by_plan(struct question *q, bool restart)
{
	bool placed = false, worth_trying = true;

	for (int i = 0; i < MAX_PLANS && !placed && worth_trying; i++) {
		bool *chosen = alloc_array(q->racks->cluster->nodes.count, sizeof(*chosen));

		worth_trying = plan(q, restart, chosen);
		if (worth_trying) {
			bitstr_t *nodes = racks_to_bitmap(chosen);

			placed = flat_take_exactly(q->eval, nodes);
			worth_trying = !placed && withdraw(q, nodes);
			FREE_NULL_BITMAP(nodes);
		}
		free(chosen);
	}
	return placed;
}

static bool place_in_racks(struct question *q, bool restart)
{
	bool placed = restart || stock_is_block() ? place_by_plan(q, restart) : let_slurm_place(q);

	if (placed)
		note_plan(q);
	return placed;
}

/* Nodes outside the racks are no rack: they take one-node jobs, and jobs that no racks could. */
static bool place_outside_racks(struct question *q, bool required_outside)
{
	bitstr_t *nodes = bit_copy(q->eval->node_map);
	bool placed = false;

	bit_and_not(nodes, q->racks->in_racks);
	if (stock_is_block() && !q->request.plan.segment && bit_ffs(nodes) >= 0) {
		bool only_way =
			required_outside ||
			plan_most_nodes(q->racks->cluster, (struct node_view){q->flags, NULL},
					&q->request.plan) < q->request.plan.min_nodes;

		if (only_way || q->request.plan.min_nodes == 1)
			placed = flat_choose_among(q->eval, nodes, only_way ? UINT32_MAX : 1);
	}
	FREE_NULL_BITMAP(nodes);
	return placed;
}

/*
 * For a job that may oversubscribe, Slurm tries ever fuller nodes and stops at the first answer.
 * It then leaves out busy nodes, which it never does when it asks whether the job could ever run.
 */
static bool is_seeking_a_row(const struct question *q)
{
	bool gang = slurm_conf.preempt_mode & PREEMPT_MODE_GANG;

	if (!gang && (q->job->part_ptr->max_share & ~SHARED_FORCE) <= 1 &&
	    !(q->job->part_ptr->max_share & SHARED_FORCE))
		return false;
	for (uint32_t n = 0; n < q->racks->cluster->nodes.count; n++) {
		int index = q->racks->slurm_index[n];

		if (q->flags[n] & NODE_IN_USE && q->flags[n] & NODE_ELIGIBLE &&
		    !bit_test(q->eval->node_map, index))
			return true;
	}
	return false;
}

/* Of a list of sizes (-N 4,8,16), Slurm goes on to the next after any answer but a real one. */
static bool has_smaller_size(const struct question *q)
{
	bitstr_t *sizes = q->job->details->job_size_bitmap;

	return sizes && bit_ffs(sizes) < q->eval->min_nodes;
}

/*
 * A job that only has to wait must not fail the test of whether it could ever run, or Slurm refuses
 * or holds it. That test alone accepts an answer with best_switch false.
 */
static bool place_as_if_empty(struct question *q)
{
	if (backfill_is_asking(q->job) || has_smaller_size(q) || is_seeking_a_row(q))
		return false;
	for (uint32_t n = 0; n < q->racks->cluster->nodes.count; n++)
		q->flags[n] &= ~NODE_IN_USE;
	if (!place_in_racks(q, false))
		return false;
	q->job->best_switch = false;
	return true;
}

/* Only the start of a job makes an idle node busy, and that follows the last answer. */
static void note_borrowed(const struct question *q)
{
	bool borrows = racks_is_lend_partition(q->job->part_ptr);
	node_record_t *node;

	for (int i = 0; (node = next_node_bitmap(q->eval->node_map, &i)); i++) {
		if (!node->run_job_cnt && !node->sus_job_cnt && !node->comp_job_cnt)
			q->racks->borrowed[i] = borrows && q->racks->rack_of[i] >= 0;
	}
}

/* A job beside a borrower would keep it from being recalled as a whole node. */
static void avoid_borrowers(struct question *q)
{
	for (uint32_t n = 0; n < q->racks->cluster->nodes.count; n++) {
		if (q->flags[n] & NODE_LENT && q->flags[n] & NODE_OFFERED &&
		    !is_wholly_free(q, q->racks->slurm_index[n]))
			q->flags[n] &= ~NODE_OFFERED;
	}
	lending_weigh(q->racks->cluster, q->roles, true, q->weights);
}

/* It is offered only what is free now, so backfill never keeps nodes for it. */
static bool place_borrower(struct question *q)
{
	const struct cluster *cluster = q->racks->cluster;
	uint8_t *all = memcpy(alloc_array(cluster->nodes.count, 1), q->flags, cluster->nodes.count);
	bool *reserve = racks_reserve(q->roles);
	time_t now = time(NULL);

	for (uint32_t n = 0; n < cluster->nodes.count; n++) {
		int index = q->racks->slurm_index[n];

		if (q->racks->recalled_until[index] > now ||
		    (q->flags[n] & NODE_LENT && q->flags[n] & NODE_OFFERED &&
		     is_wholly_free(q, index)))
			q->flags[n] &= ~NODE_OFFERED;
	}
	q->request.plan.full_rack = true;
	lending_offer(cluster, q->roles, reserve, q->flags);
	free(reserve);

	bool placed = !q->racks->failover.replay_pending && place_in_racks(q, false);

	free(q->flags);
	q->flags = all;
	lending_offer_on_empty(cluster, q->flags);
	return placed || place_outside_racks(q, false) || place_as_if_empty(q);
}

static bool place_job(struct question *q)
{
	const struct failover_link *failover = &q->racks->failover;
	bitstr_t *required = q->job->details->req_node_bitmap;
	bool restart = failover->restart_job_id == q->job->job_id &&
		       bit_super_set(failover->restart_nodes, q->racks->in_racks);

	if (stock_is_block() && required && !bit_super_set(required, q->racks->in_racks))
		return place_outside_racks(q, true);
	if (racks_is_lend_partition(q->job->part_ptr))
		return place_borrower(q);
	if (racks_are_lent())
		avoid_borrowers(q);
	if (restart)
		translate_add_flag(q->flags, failover->restart_nodes, NODE_PREVIOUS);
	if (backfill_is_asking(q->job))
		look_ahead(q);
	if (!restart)
		backfill_add_plans(q->job, q->flags);
	if (!failover->replay_pending && place_in_racks(q, restart))
		return true;
	return (!restart && place_outside_racks(q, false)) || place_as_if_empty(q);
}

/* A reservation is no use of a node: it may cover spares, and reserve racks, if it has to. */
static bool place_reservation(struct question *q)
{
	q->request.plan.full_rack = true;
	return place_in_racks(q, false) || stock_eval_nodes(q->eval) == SLURM_SUCCESS;
}

static void note_segment(const job_record_t *job)
{
	uint32_t id = job->array_job_id ? job->array_job_id : job->job_id;

	if (id)
		racks_get()->segments[id % REPORT_SEGMENTS] =
			(struct job_segment){id, job->details->segment_size};
}

static int choose_nodes(topology_eval_t *eval)
{
	const struct racks *racks = racks_get();
	job_record_t *job = eval->job_ptr;
	struct question q = {
		.eval = eval,
		.job = job,
		.racks = racks,
		.roles = racks_roles(),
		.flags = translate_flags_for(job->part_ptr),
		.weights = alloc_array(racks->cluster->nodes.count, sizeof(*q.weights)),
		.node_resources =
			alloc_array(racks->cluster->nodes.count, sizeof(*q.node_resources)),
		.request = describe_request(eval),
	};

	job->best_switch = true;
	note_segment(job);
	q.request.node_resources = q.node_resources;
	describe_nodes(&q);

	bool placed = job->job_id ? place_job(&q) : place_reservation(&q);

	if (placed && job->job_id && job->best_switch && !backfill_is_asking(job)) {
		job_layout_set_variables(job, eval->node_map, q.request.plan.segment);
		job_layout_record_segments(job, eval->node_map, q.request.plan.segment);
	}
	if (placed && job->job_id && racks_are_lent())
		note_borrowed(&q);
	free(q.roles);
	free(q.flags);
	free(q.weights);
	free(q.node_resources);
	if (placed)
		return SLURM_SUCCESS;
	/* Slurm lets a job wait for its reservation to grow only after the plain error. */
	if (job->resv_ptr || !stock_is_block())
		return SLURM_ERROR;
	return q.request.plan.segment ? RELEASE_NO_SEGMENT_FIT : RELEASE_NO_FIT;
}

int eval_choose_nodes(topology_eval_t *eval)
{
	layout_refresh();
	if (stock_is_block() || bit_overlap_any(eval->node_map, racks_get()->in_racks))
		return choose_nodes(eval);
	return stock_eval_nodes(eval);
}
