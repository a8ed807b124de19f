#include "plugins/failover/aborter.h"

#include "common/base/alloc.h"

#define REPLY_TIMEOUT_MS 1000

/* A step that Slurm created this long before the run ended may not be on all of its nodes yet. */
#define STARTING_S 10
#define MAX_STARTING 8

/* In a node's notes, beside a bit for each starting step that it did not have. */
#define SCRIPT_ABORTED (1U << MAX_STARTING)

struct run {
	uint32_t job_id;
	int batch_host; /* its index, or -1 */
	time_t ended;
	slurm_step_id_t starting[MAX_STARTING];
	uint32_t starting_count;
};

static slurm_step_id_t step_of(const struct run *run, uint32_t step)
{
	return (slurm_step_id_t){.job_id = run->job_id, .step_id = step, .step_het_comp = NO_VAL};
}

/* Returns whether the node answered; `*found` then says whether it has that step. */
static bool send_signal(const struct callee *node, slurm_step_id_t step, uint16_t signal,
			bool *found)
{
	signal_tasks_msg_t request = {.signal = signal, .step_id = step};
	int answer = SLURM_ERROR;

	if (step.step_id == NO_VAL)
		request.flags = KILL_STEPS_ONLY;

	bool answered =
		caller_send(node, REQUEST_SIGNAL_TASKS, &request, REPLY_TIMEOUT_MS, &answer);

	*found = answered && answer == SLURM_SUCCESS;
	return answered;
}

static bool abort_script(const struct run *run, struct callee *node)
{
	bool found = false;

	if (node->index != run->batch_host || node->notes & SCRIPT_ABORTED)
		return true;

	bool answered = send_signal(node, step_of(run, SLURM_BATCH_SCRIPT), SIG_ABORT, &found);

	if (found)
		node->notes |= SCRIPT_ABORTED;
	return answered;
}

/*
 * The answer to a signal for all steps does not say which got it, so a mere notice asks first. A
 * real signal would wait for the KillWait of a step that --kill-on-bad-exit is ending.
 */
static bool abort_all_steps(const struct run *run, struct callee *node)
{
	bool found = false;

	node->notes &= SCRIPT_ABORTED;
	for (uint32_t i = 0; i < run->starting_count; i++) {
		if (!send_signal(node, run->starting[i], SIG_REQUEUED, &found))
			return false;
		if (!found)
			node->notes |= 1U << i;
	}
	return send_signal(node, step_of(run, NO_VAL), SIG_ABORT, &found);
}

static void abort_late_steps(const struct run *run, struct callee *node)
{
	for (uint32_t i = 0; i < run->starting_count; i++) {
		bool found = false;

		if (node->notes & 1U << i &&
		    !send_signal(node, run->starting[i], SIG_ABORT, &found))
			return;
		if (found)
			node->notes &= ~(1U << i);
	}
}

static bool abort_node(const void *run, struct callee *node)
{
	/* The script goes first, so that it does not carry on after its step. */
	if (!abort_script(run, node))
		return false;
	if (!node->answered)
		return abort_all_steps(run, node);
	abort_late_steps(run, node);
	return true;
}

static int note_if_starting(void *item, void *context)
{
	const step_record_t *step = item;
	struct run *run = context;

	if (step->step_id.step_id <= SLURM_MAX_NORMAL_STEP_ID &&
	    step->start_time + STARTING_S >= run->ended && run->starting_count < MAX_STARTING)
		run->starting[run->starting_count++] = step->step_id;
	return 0;
}

static struct run *describe_run(const job_record_t *job)
{
	struct run *run = alloc_array(1, sizeof(*run));
	const node_record_t *host = job->batch_host ? find_node_record2(job->batch_host) : NULL;

	run->job_id = job->job_id;
	run->batch_host = host ? (int)host->index : -1;
	run->ended = job->end_time;
	/* Of the steps that a batch host manages, slurmctld knows only the first one's number. */
	if (job->bit_flags & STEPMGR_ENABLED)
		run->starting[run->starting_count++] = step_of(run, job->next_step_id);
	else if (job->step_list)
		list_for_each_ro(job->step_list, note_if_starting, run);
	return run;
}

void aborter_send(struct caller **aborter, const job_record_t *job)
{
	if (!*aborter)
		*aborter = caller_create(job->node_bitmap_cg, abort_node, describe_run(job));
	caller_start(*aborter, job->node_bitmap_cg);
}
