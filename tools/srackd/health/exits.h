/*
 * Keeping a batch script's step open after the script has ended, until it is clear whether the job
 * ends too. common/health/run_end.h decides.
 */
#ifndef NVL72_SRACKD_HEALTH_EXITS_H
#define NVL72_SRACKD_HEALTH_EXITS_H

#include "tools/srackd/model/node.h"

/* The step repeats its report until it is released. */
void exits_take_report(struct node *node, json_object *message);

/* A task has failed on the node, and not because Slurm ended its step or its job. */
void exits_take_task_failure(struct node *node, json_object *message);

/* Slurm has ended a step's tasks: for scancel, a step's time limit, or another task's failure. */
void exits_take_cancellation(json_object *message);

void exits_tick(void);
void exits_clear(void);

#endif
