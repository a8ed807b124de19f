/* Asking slurmctld which run a job is in. */
#ifndef NVL72_SPANK_SHARED_RUN_STATE_H
#define NVL72_SPANK_SHARED_RUN_STATE_H

#include <stdbool.h>
#include <stdint.h>

struct run_state {
	uint32_t run;
	bool running; /* or suspended */
	bool pending;
};

/* It blocks. False if slurmctld gives no answer. */
bool run_state_load(uint32_t job_id, struct run_state *state);

#endif
