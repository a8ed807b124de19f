/* The thread that examines the node's hardware once a second, and reports its health to srackd. */
#ifndef NVL72_SPANK_SLURMD_EXAMINER_H
#define NVL72_SPANK_SLURMD_EXAMINER_H

#include "common/health/kernel_line.h"
#include "plugins/spank/shared/settings.h"

/* The settings must last. */
void examiner_start(const struct settings *settings);

/* Any thread may call the others, and none of them waits. */

/* Something has happened, so the next examination is soon, and thorough. */
void examiner_hurry(void);

void examiner_take_xid(const struct xid *xid);
void examiner_take_kernel_news(enum kernel_news news);

/* Runs the checks of a repaired node. With `afresh` it first forgets what it has seen. */
void examiner_check(bool afresh);

/* While it rests, it examines nothing and leaves NVML closed. */
void examiner_rest(bool resting);

#endif
