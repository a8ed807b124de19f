/* A node without a heartbeat is probed, and is dead only if its slurmd does not answer either. */
#ifndef NVL72_SRACKD_HEALTH_SILENCE_H
#define NVL72_SRACKD_HEALTH_SILENCE_H

#include "tools/srackd/model/world.h"

void silence_tick(void);

#endif
