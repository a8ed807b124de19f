/* prep/nvl72_power: Slurm's entry points. It starts nothing outside slurmd. */
// clang-format off
#include <config.h>
#include <src/common/slurm_xlator.h>

#include <src/interfaces/prep.h>
#include <src/common/run_in_daemon.h>
// clang-format on

#include "common/slurm/environment.h"
#include "common/slurm/gres.h"
#include "common/slurm/release.h"
#include "plugins/node/claims.h"
#include "plugins/power/agent.h"

const char plugin_name[] = "NVL72 power plugin";
const char plugin_type[] = "prep/nvl72_power";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void)
{
	if (running_in_slurmd())
		agent_start();
	return SLURM_SUCCESS;
}

void fini(void)
{
	if (running_in_slurmd())
		agent_stop();
}

/* Under PrologFlags=RunInJob, slurmstepd runs these two. An error would drain the node. */
int prep_p_prolog(job_env_t *job, slurm_cred_t *credential)
{
	hostlist_t *nodes = hostlist_create(job->node_list);
	struct diag diag = {0};
	uint32_t gpus = 0, node_count = 1;

	(void)credential;
	if (nodes)
		node_count = (uint32_t)hostlist_count(nodes);
	for (char **entry = job->gres_job_env; entry && *entry; entry++)
		gpus |= gres_gpu_set(environment_value(*entry, "SLURM_JOB_GPUS"));
	if (!claims_add(release_prolog_job_id(job), gpus, node_count, &diag))
		error("nvl72: job %u gets no --gpu-power here: %s", release_prolog_job_id(job),
		      diag.error);
	if (nodes)
		hostlist_destroy(nodes);
	return SLURM_SUCCESS;
}

int prep_p_epilog(job_env_t *job, slurm_cred_t *credential)
{
	(void)credential;
	claims_remove(release_prolog_job_id(job));
	return SLURM_SUCCESS;
}

void prep_p_required(prep_call_type_t type, bool *required)
{
	*required = (type == PREP_PROLOG || type == PREP_EPILOG) && !running_in_slurmctld();
}

void prep_p_register_callbacks(prep_callbacks_t *callbacks)
{
	(void)callbacks;
}

int prep_p_prolog_slurmctld(job_record_t *job, bool *async)
{
	(void)job;
	*async = false;
	return SLURM_SUCCESS;
}

int prep_p_epilog_slurmctld(job_record_t *job, bool *async)
{
	return prep_p_prolog_slurmctld(job, async);
}
