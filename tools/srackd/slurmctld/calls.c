#include "tools/srackd/slurmctld/calls.h"

#include <errno.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/link/client.h"
#include "common/slurm/libslurm.h"

int calls_set_node_state(char *name, uint32_t state, char *reason)
{
	update_node_msg_t update;

	slurm_init_update_node_msg(&update);
	update.node_names = name;
	update.node_state = state;
	update.reason = reason;
	return slurm_update_node(&update) == SLURM_SUCCESS ? 0 : errno;
}

/* The job may have requeued itself, and be running again already. */
int calls_requeue(uint32_t job_id, uint32_t run, bool hold)
{
	job_info_msg_t *jobs = NULL;
	bool same_run = false;

	if (slurm_load_job(&jobs, release_job(job_id), SHOW_ALL) != SLURM_SUCCESS)
		return errno;
	for (uint32_t i = 0; i < jobs->record_count; i++)
		same_run |= jobs->job_array[i].job_id == job_id &&
			    jobs->job_array[i].restart_cnt == run;
	slurm_free_job_info_msg(jobs);
	if (!same_run)
		return 0;

	uint32_t flags = JOB_RUNNING | (hold ? JOB_REQUEUE_HOLD : 0);

	return slurm_requeue(release_job(job_id), flags) == SLURM_SUCCESS ? 0 : errno;
}

void calls_notify_job(uint32_t job_id, char *text)
{
	slurm_notify_job(release_job(job_id), text);
}

/*
 * A frozen node's kernel may still accept connections, so only an answer from slurmd counts. A
 * refusal comes from a live host whose slurmd is away; that is for SlurmdTimeout to judge.
 */
bool calls_probe_node(char *name, const char *address, uint16_t port, int timeout_ms)
{
	int64_t began_ms = monotonic_ms();
	int fd = client_dial(address, port, timeout_ms);
	acct_gather_energy_t *energy = NULL;
	uint16_t sensors = 0;

	if (fd < 0)
		return errno != ETIMEDOUT && errno != EHOSTUNREACH && errno != EHOSTDOWN;
	close(fd);

	int result = slurm_get_node_energy(name, 0, UINT16_MAX, &sensors, &energy);

	slurm_xfree((void **)&energy);
	return result == SLURM_SUCCESS || monotonic_ms() - began_ms < timeout_ms;
}
