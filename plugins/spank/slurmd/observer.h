/*
 * The thread that tells srackd whether the node's jobs make progress, and lists a hung job's
 * processes. It is apart from the examiner, since a sick process can make /proc slow.
 */
#ifndef NVL72_SPANK_SLURMD_OBSERVER_H
#define NVL72_SPANK_SLURMD_OBSERVER_H

#include "common/base/json.h"
#include "common/health/readings.h"

void observer_start(void);

/* Any thread may call the others, and none of them waits. */

/* A load for each of MAX_GPUS, in the order of their addresses. Without these, the GPUs are unread.
 */
void observer_take_loads(const struct gpu_load *loads);

/* srackd asks for a run's processes. */
void observer_take_question(json_object *question);

#endif
