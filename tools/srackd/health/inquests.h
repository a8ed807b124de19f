/*
 * Gathering the evidence of a hang before the job is restarted. Its batch step asks NCCL, each node
 * lists its processes, and the batch step writes the report. Each of these has a few seconds.
 */
#ifndef NVL72_SRACKD_HEALTH_INQUESTS_H
#define NVL72_SRACKD_HEALTH_INQUESTS_H

#include "tools/srackd/model/job.h"

/* Does nothing if the job has one. It ends with lapses_end_hang(), unless the job goes on. */
void inquests_open(const struct job *job);

/* An "evidence" message. */
void inquests_take(struct node *node, json_object *message);

void inquests_tick(void);
void inquests_clear(void);

#endif
