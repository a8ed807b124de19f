#include "plugins/ctld/components.h"

#include "plugins/failover/step_kill.h"

#if RELEASE_STEP_KILL_ENDS_HET_JOB

#include <signal.h>
#include <src/slurmctld/proc_req.h>
#include <src/stepmgr/stepmgr.h>

static void (*stock_answer)(slurm_msg_t *message);

/* Returns Slurm's error number for the last component that has one. */
static int kill_in_components(job_record_t *leader, const job_step_kill_msg_t *request, uid_t user)
{
	struct components components = components_of(leader);
	int result = SLURM_SUCCESS;

	for (uint32_t i = 0; i < components.count; i++) {
		slurm_step_id_t step = request->step_id;

		step.job_id = components.jobs[i]->job_id;
		step.sluid = components.jobs[i]->step_id.sluid;

		int error = job_step_signal(&step, SIGKILL, request->flags, user);

		if (error)
			result = error;
	}
	schedule_job_save();
	return result;
}

/* False for a request that slurmctld answers rightly, which includes refusing a stranger's. */
static bool kill_heterogeneous_step(const job_step_kill_msg_t *request, uid_t user, int *result)
{
	slurmctld_lock_t locks = {
		.conf = READ_LOCK, .job = WRITE_LOCK, .node = WRITE_LOCK, .fed = READ_LOCK};

	if (request->signal != SIGKILL || request->step_id.step_id == NO_VAL)
		return false;
	lock_slurmctld(locks);

	job_record_t *job = find_job(&request->step_id);
	bool is_ours =
		job && job->het_job_list && (job->user_id == user || validate_operator(user));

	if (is_ours)
		*result = kill_in_components(job, request, user);
	unlock_slurmctld(locks);
	return is_ours;
}

static void answer(slurm_msg_t *message)
{
	int result = SLURM_SUCCESS;

	if (kill_heterogeneous_step(message->data, message->auth_uid, &result))
		slurm_send_rc_msg(message, result);
	else
		stock_answer(message);
}

void step_kill_start(void)
{
	slurmctld_rpc_t *call = find_rpc(REQUEST_CANCEL_JOB_STEP);

	/* A queued call would run with the locks taken already. */
	if (!call || call->queue_enabled || call->func == answer)
		return;
	stock_answer = call->func;
	call->func = answer;
}

void step_kill_stop(void)
{
	if (stock_answer)
		find_rpc(REQUEST_CANCEL_JOB_STEP)->func = stock_answer;
}

#else

void step_kill_start(void)
{
}

void step_kill_stop(void)
{
}

#endif
