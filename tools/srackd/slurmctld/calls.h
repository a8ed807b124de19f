/*
 * The calls with which srackd acts on Slurm's daemons. They block, so they run on the worker
 * threads, and they touch none of srackd's state. The unit tests link a Slurm of their own in their
 * place.
 */
#ifndef NVL72_SRACKD_SLURMCTLD_CALLS_H
#define NVL72_SRACKD_SLURMCTLD_CALLS_H

#include <stdbool.h>
#include <stdint.h>

/* These two return 0, or Slurm's error number. The reason is NULL for NODE_RESUME. */
int calls_set_node_state(char *name, uint32_t state, char *reason);

/* It does nothing if the job is in another run by now. */
int calls_requeue(uint32_t job_id, uint32_t run, bool hold);

void calls_notify_job(uint32_t job_id, char *text);

/* Whether the node's slurmd answers within the time, or its host says that none listens. */
bool calls_probe_node(char *name, const char *address, uint16_t port, int timeout_ms);

#endif
