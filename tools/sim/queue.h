/* The simulated queue: first come, first served, with backfill behind the first job that waits. */
#ifndef NVL72_SIM_QUEUE_H
#define NVL72_SIM_QUEUE_H

#include "tools/sim/run.h"

void queue_schedule(struct run *run);

#endif
