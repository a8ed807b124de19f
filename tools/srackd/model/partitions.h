/* Which nodes each of Slurm's partitions has. */
#ifndef NVL72_SRACKD_MODEL_PARTITIONS_H
#define NVL72_SRACKD_MODEL_PARTITIONS_H

#include <stdbool.h>
#include <stdint.h>

struct partitions;

struct partitions *partitions_create(void);
void partitions_destroy(struct partitions *partitions);

/* `ranges` is as in Slurm's answer: first and last node index in turn, and then -1; or NULL. */
void partitions_add(struct partitions *partitions, const char *name, const int32_t *ranges);

/*
 * For each of `count` node indexes, whether the partition has that node. Both `partitions` and
 * `name` may be NULL. The caller frees the result.
 */
bool *partitions_members(const struct partitions *partitions, const char *name, uint32_t count);

#endif
