/* Sends the checkpoint signal to a step's training processes. It runs in slurmstepd. */
#ifndef NVL72_SPANK_STEPD_SIGNALS_H
#define NVL72_SPANK_STEPD_SIGNALS_H

#include <stdint.h>
#include <sys/types.h>

struct signal_count {
	uint32_t signalled; /* processes */
	uint32_t unhandled; /* tasks in which nothing handles the signal; they got none */
	uint32_t unclear;   /* those of them with a shell that may or may not handle it */
};

/* Sends the signal, only to processes of `user`, and returns how many got it. */
struct signal_count signals_send(uid_t user, uint32_t signal);

#endif
