/* The thread that tells srackd of the checkpoints that a job confirms through files. */
#ifndef NVL72_SPANK_STEPD_CONFIRMATIONS_H
#define NVL72_SPANK_STEPD_CONFIRMATIONS_H

#include "plugins/spank/stepd/owner.h"

/* The confirmation file and the pattern may each be NULL. The owner and the file must last. */
void confirmations_start(const struct identity *owner, const char *file, const char *pattern,
			 const char *folder);

/* Waits briefly for a last look. */
void confirmations_end(void);

#endif
