/* A node without a heartbeat is probed, and is dead only if its slurmd does not answer either. */
#ifndef SRACKD_SILENCE_H
#define SRACKD_SILENCE_H

#include "tools/srackd/world.h"

void silence_tick(void);

#endif
