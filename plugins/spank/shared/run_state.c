#include "plugins/spank/shared/run_state.h"

#include <errno.h>

#include "common/slurm/libslurm.h"

bool run_state_load(uint32_t job_id, struct run_state *state)
{
	job_info_msg_t *jobs = NULL;

	*state = (struct run_state){0};
	if (slurm_load_job(&jobs, release_job(job_id), SHOW_ALL) != SLURM_SUCCESS)
		return errno == ESLURM_INVALID_JOB_ID;
	for (uint32_t i = 0; i < jobs->record_count; i++) {
		const job_info_t *job = &jobs->job_array[i];
		uint32_t base = job->job_state & JOB_STATE_BASE;

		if (job->job_id == job_id)
			*state = (struct run_state){job->restart_cnt,
						    base == JOB_RUNNING || base == JOB_SUSPENDED,
						    base == JOB_PENDING};
	}
	slurm_free_job_info_msg(jobs);
	return true;
}
