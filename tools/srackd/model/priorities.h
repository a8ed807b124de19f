/*
 * The ranks that decide which jobs dim first: the partition's PriorityTier, then the QOS's
 * priority.
 */
#ifndef NVL72_SRACKD_MODEL_PRIORITIES_H
#define NVL72_SRACKD_MODEL_PRIORITIES_H

#include <stdint.h>

struct priorities;

/* Add every partition and QOS, then finish, and only then look anything up. */
struct priorities *priorities_create(void);
void priorities_add_partition(struct priorities *priorities, const char *name, uint32_t tier);
void priorities_add_qos(struct priorities *priorities, const char *name, uint32_t priority);
void priorities_finish(struct priorities *priorities);
void priorities_destroy(struct priorities *priorities);

/* Above 0; jobs with a lower one dim first. Any argument may be NULL. */
uint64_t priorities_of(const struct priorities *priorities, const char *partition, const char *qos);

#endif
