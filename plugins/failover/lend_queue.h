/*
 * Takes lent nodes back from the borrowers that keep ordinary jobs waiting in the queue. The worker
 * thread calls this once a second.
 */
#ifndef NVL72_FAILOVER_LEND_QUEUE_H
#define NVL72_FAILOVER_LEND_QUEUE_H

void lend_queue_make_room(void);

#endif
