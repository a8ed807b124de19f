/*
 * Noticing dead nodes. A node without a heartbeat is probed, and is dead only if its slurmd does
 * not answer either.
 */
#ifndef NVL72_SRACKD_HEALTH_SILENCE_H
#define NVL72_SRACKD_HEALTH_SILENCE_H

#include "tools/srackd/model/node.h"

/* A slurmd that is restarted is back within this time. */
#define SLURMD_RESTART_MS 2000

void silence_tick(void);

/* Has the node probed now, without waiting for DeadAfter. */
void silence_suspect(struct node *node);

/* A job has failed on it. Repeat this each second for as long as its silence would matter. */
void silence_miss(struct node *node);

/* A task of a running job has ended of SIGTERM there. If slurmd stops too, it is shutting down. */
void silence_note_termination(struct node *node);

/* The node has been heard from. */
void silence_note_life(struct node *node);

#endif
