/* In slurmstepd: the step's line to srackd, through slurmd. It outlasts a restart of either. */
#ifndef NVL72_SPANK_STEPD_DOWNLINK_H
#define NVL72_SPANK_STEPD_DOWNLINK_H

#include "common/link/link.h"

struct downlink_listener {
	void (*came_up)(void);
	void (*received)(json_object *message);
};

/* The listener is called on the downlink's thread. */
bool downlink_start(uint32_t job_id, uint32_t run, struct downlink_listener listener);

/* A message with the job and run filled in. */
json_object *downlink_message(const char *type);

/* Releases the message. False if srackd cannot be reached now. */
bool downlink_send(json_object *message);

/*
 * Waits until the listener has set the flag through downlink_set(). Returns false after the time,
 * or, unless `patient`, as soon as srackd is known to be unreachable.
 */
bool downlink_wait(const bool *flag, int timeout_ms, bool patient);
void downlink_set(bool *flag);

#endif
