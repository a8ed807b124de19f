/*
 * Follows srackd's advice on which nodes to choose last. A thread that holds none of Slurm's locks
 * reads the file.
 */
#ifndef NVL72_FAILOVER_ADVICE_H
#define NVL72_FAILOVER_ADVICE_H

/* `changed` is called from that thread when there is something to apply. */
void advice_start(void (*changed)(void));
void advice_stop(void);

/* Slurm's nodes have been set up anew, so the advice must be applied again. */
void advice_repeat(void);

/* Under the write lock for nodes. */
void advice_apply(void);

#endif
