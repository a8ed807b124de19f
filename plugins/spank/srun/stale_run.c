#include "plugins/spank/srun/stale_run.h"

#include <signal.h>
#include <stdlib.h>

#include "common/slurm/environment.h"
#include "common/slurm/libslurm.h"
#include "plugins/spank/shared/run_state.h"

bool stale_run_refuse(void)
{
	struct run_state latest;
	uint32_t job_id = 0, run = 0;

	/* Without an answer srun goes on, and finds out for itself. */
	if (!environment_number("SLURM_JOB_ID", &job_id) || !environment_number(ENV_RUN, &run) ||
	    !run_state_load(job_id, &latest) || latest.run <= run)
		return false;
	slurm_error("nvl72: step refused: this script belongs to run %u of job %u, which has been "
		    "restarted since",
		    run, job_id);
	return true;
}

bool stale_run_refuse_step(spank_t spank)
{
	uint32_t job_id = 0, step_id = 0;

	if (!stale_run_refuse())
		return false;
	if (spank_get_item(spank, S_JOB_ID, &job_id) == ESPANK_SUCCESS &&
	    spank_get_item(spank, S_JOB_STEPID, &step_id) == ESPANK_SUCCESS)
		release_kill_step(job_id, step_id, SIGKILL);
	return true;
}
