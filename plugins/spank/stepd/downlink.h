/*
 * The connection from a step's slurmstepd to srackd, by way of slurmd. It outlasts a restart of
 * either daemon.
 */
#ifndef NVL72_SPANK_STEPD_DOWNLINK_H
#define NVL72_SPANK_STEPD_DOWNLINK_H

#include "common/link/link.h"

struct downlink_listener {
	void (*came_up)(void);
	void (*received)(json_object *message);
};

/* Starts the thread that keeps the connection. The listener is called on that thread. */
bool downlink_start(uint32_t job_id, uint32_t run, struct downlink_listener listener);

/* A message with the job and run filled in. */
json_object *downlink_message(const char *type);

/* Sends the message and releases it. False if srackd cannot be reached now. */
bool downlink_send(json_object *message);

/* Whether the first leg stands, to slurmd. */
bool downlink_has_slurmd(void);

/*
 * Waits until the listener has set the flag through downlink_set(). Returns false after the time,
 * or, unless `patient`, as soon as srackd is known to be unreachable.
 */
bool downlink_wait(const bool *flag, int timeout_ms, bool patient);
void downlink_set(bool *flag);

#endif
