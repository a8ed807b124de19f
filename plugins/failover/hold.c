#include "plugins/failover/hold.h"

#include "plugins/ctld/racks.h"

/* Longer than the worker ever sleeps during a hold. */
#define HOLD_BACK_S 3

/* However many hold a node, together they count as one completing job. */
static void mark_completing(node_record_t *node)
{
	node->comp_job_cnt++;
	if (IS_NODE_DOWN(node))
		return;
	node->node_state |= NODE_STATE_COMPLETING;
	bit_set(cg_node_bitmap, node->index);
	bit_clear(idle_node_bitmap, node->index);
	last_node_update = time(NULL);
}

static void end_completing(node_record_t *node)
{
	if (!IS_NODE_UNKNOWN(node)) {
		make_node_idle(node, NULL);
		return;
	}
	/* It has not registered yet, and must not become available before it does. */
	node->node_state &= ~NODE_STATE_COMPLETING;
	bit_clear(cg_node_bitmap, node->index);
}

static void unmark_completing(node_record_t *node)
{
	if (node->comp_job_cnt)
		node->comp_job_cnt--;
	if (!node->comp_job_cnt)
		end_completing(node);
}

void hold_change(bitstr_t *held, bitstr_t *wanted)
{
	uint32_t *holds = racks_get()->holds;
	node_record_t *node;

	for (int i = 0; (node = next_node_bitmap(held, &i)); i++) {
		if (wanted && bit_test(wanted, i))
			continue;
		bit_clear(held, i);
		if (--holds[i] == 0)
			unmark_completing(node);
	}
	for (int i = 0; wanted && (node = next_node_bitmap(wanted, &i)); i++) {
		if (bit_test(held, i))
			continue;
		bit_set(held, i);
		if (holds[i]++ == 0)
			mark_completing(node);
	}
}

static void for_each_held(bitstr_t *nodes, void (*action)(node_record_t *node))
{
	node_record_t *node;

	for (int i = 0; (node = next_node_bitmap(nodes, &i)); i++) {
		if (racks_get()->holds[i])
			action(node);
	}
}

void hold_lift(bitstr_t *nodes)
{
	for_each_held(nodes, unmark_completing);
}

void hold_restore(bitstr_t *nodes)
{
	for_each_held(nodes, mark_completing);
}

bool hold_any_completing(bitstr_t *held)
{
	node_record_t *node;

	for (int i = 0; (node = next_node_bitmap(held, &i)); i++) {
		if (node->comp_job_cnt > 1)
			return true;
	}
	return false;
}

void hold_clear_leftovers(void)
{
	node_record_t *node;

	for (int i = 0; (node = next_node_bitmap(racks_get()->in_racks, &i)); i++) {
		if (IS_NODE_COMPLETING(node) && !node->comp_job_cnt)
			end_completing(node);
	}
}

void hold_back_job(job_record_t *job)
{
	if (job->bit_flags & RELEASE_EXPEDITED ||
	    xstrcasestr(slurm_conf.sched_params, "requeue_delay="))
		job->details->begin_time = MAX(job->details->begin_time, time(NULL) + HOLD_BACK_S);
}
