/* Passes messages between the node's job steps and srackd. It runs in slurmd. */
#ifndef NVL72_SPANK_SLURMD_RELAY_H
#define NVL72_SPANK_SLURMD_RELAY_H

#include "common/link/link.h"

/* `task_failed` is called on the relay's thread. */
void relay_start(const char *socket_path, void (*task_failed)(void));

/* Passes a message from srackd to the steps of the job that it names. */
void relay_deliver(json_object *message);

/*
 * Tells every step whether srackd can be reached, and whether it is expected: so that none waits
 * for a srackd that the cluster does not run.
 */
void relay_link_changed(bool up);

bool relay_has_steps(void);

struct relay_step {
	uint32_t job_id;
	uint32_t run;
	pid_t stepd;
};

/* The node's steps. The caller frees the array. */
struct relay_step *relay_list_steps(uint32_t *count);

/* The job of which that process is a slurmstepd, or 0. */
uint32_t relay_job_of_stepd(pid_t pid);

#endif
