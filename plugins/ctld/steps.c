#include "plugins/ctld/steps.h"

#include "common/failover/failover.h"
#include "plugins/ctld/job_env.h"

uint32_t steps_note_ending(job_record_t *job)
{
	uint32_t first = failover_first_step(&(struct step_count){
		.next = job->next_step_id,
		.limit = slurm_conf.max_step_cnt,
		.on_batch_host = job->bit_flags & STEPMGR_ENABLED,
		.maybe_forgotten = job->start_time <= slurmctld_config.boot_time,
	});

	job_env_set_number(job, JOB_ENV_FIRST_STEP, first);
	return first;
}

void steps_prepare_start(job_record_t *job)
{
	if (IS_JOB_PENDING(job) && !IS_JOB_COMPLETING(job) && !job->next_step_id)
		job->next_step_id = job_env_number(job, JOB_ENV_FIRST_STEP);
}
