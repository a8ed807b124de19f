/* Judging Xids. A rack's Xids are gathered for a second, so that one fault is one incident. */
#ifndef NVL72_SRACKD_HEALTH_INCIDENTS_H
#define NVL72_SRACKD_HEALTH_INCIDENTS_H

#include "tools/srackd/model/node.h"

void incidents_add(struct node *node, const struct xid *xid, int64_t age_ms);

/* A task of that run had failed on the node just before its Xid. */
void incidents_note_victim(struct node *node, uint32_t job_id, uint32_t run, int64_t age_ms);

/* How many Xids of that number and class have been judged. All above the last count as that. */
#define INCIDENTS_LAST_COUNTED (XID_HIGHEST_RULE + 1)
uint32_t incidents_count(uint32_t number, enum xid_class class);

void incidents_tick(void);
void incidents_clear(void);

#endif
