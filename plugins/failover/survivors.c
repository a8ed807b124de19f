#include "plugins/failover/survivors.h"

#include "common/slurm/environment.h"
#include "plugins/ctld/job_env.h"

void survivors_announce(const struct failover *failover, job_record_t *job)
{
	bitstr_t *survivors = bit_copy(failover->held);

	/* A newcomer of a launch that failed may not have finished its Prolog. */
	bit_and(survivors, failover->origin);
	bit_and(survivors, failover->previous);
	bit_and_not(survivors, failover->failed);

	char *nodes = bitmap2node_name(survivors);
	bool is_known = !failover->unconfirmed && *nodes && strlen(nodes) <= ENV_MAX_BYTES;

	job_env_set_for_scripts(job, ENV_SURVIVORS, is_known ? nodes : NULL);
	xfree(nodes);
	FREE_NULL_BITMAP(survivors);
}

void survivors_withdraw(job_record_t *job)
{
	job_env_set_for_scripts(job, ENV_SURVIVORS, NULL);
}
