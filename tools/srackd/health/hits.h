/* Xids that end a program: restarting its job in place, unless the Xid turns out to be the job's
 * own. */
#ifndef NVL72_SRACKD_HEALTH_HITS_H
#define NVL72_SRACKD_HEALTH_HITS_H

#include "tools/srackd/model/node.h"

/* Whether the Xid has followed one job to this node. If so, that is acted on. */
bool hits_blame_job(struct node *node, const struct xid *xid, int64_t logged_ms);

/* The node has had an Xid of the class that restarts a job. */
void hits_note(struct node *node, const struct xid_hit *hit);

void hits_tick(void);

#endif
