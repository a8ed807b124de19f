/* What srackd knows of the cluster as a whole: nvl72.conf, the racks and the partitions. */
#ifndef NVL72_SRACKD_MODEL_WORLD_H
#define NVL72_SRACKD_MODEL_WORLD_H

#include "common/link/live_racks.h"
#include "tools/srackd/model/partitions.h"
#include "tools/srackd/model/priorities.h"
#include "tools/srackd/runtime/now.h"

const struct config *world_config(void);
const struct fault_policy *world_policy(void);

/* It has no cluster until slurmctld has answered. */
const struct live_racks *world_racks(void);

/* NULL until then. */
const struct partitions *world_partitions(void);
const struct priorities *world_priorities(void);

/* When the last poll began that was answered, and the last one that included the racks. */
int64_t world_polled_ms(void);
int64_t world_racks_ms(void);

/* Since the first poll that was answered; 0 before it. */
int64_t world_age_ms(void);

/* Each of these takes over its argument. */
void world_set_config(struct config *config);
void world_set_racks(struct live_racks racks, int64_t polled_ms);
void world_set_partitions(struct partitions *partitions, struct priorities *priorities);

void world_note_poll(int64_t began_ms);
void world_clear(void);

#endif
