/* Which jobs dim first: by the partition's PriorityTier, then the QOS's priority. */
#ifndef NVL72_SRACKD_MODEL_PRIORITIES_H
#define NVL72_SRACKD_MODEL_PRIORITIES_H

#include "common/base/names.h"

struct ranking {
	struct names names;
	uint32_t *values;
	struct name_index *index;
};

struct priorities {
	struct ranking tiers;
	struct ranking qos;
};

/* Asks slurmctld, and blocks. NULL on an error. */
struct priorities *priorities_load(void);
void priorities_destroy(struct priorities *priorities);

/* Above 0. Any argument may be NULL. */
uint64_t priorities_of(const struct priorities *priorities, const char *partition, const char *qos);

#endif
