/* The node's Xids, kept until srackd has dealt with them. Only the uplink uses this, under its
 * lock. */
#ifndef NVL72_NODE_KEPT_XIDS_H
#define NVL72_NODE_KEPT_XIDS_H

#include "common/base/json.h"
#include "common/health/xid.h"

/* Returns the message for srackd, or NULL for a repeat or one of a flood. */
json_object *kept_xids_add(const struct xid *xid);

void kept_xids_note_failed_task(uint32_t job_id, uint32_t run);

/* Up to and including that one. */
void kept_xids_forget(uint32_t sequence);

/* Hands over a message for each that is kept. */
void kept_xids_repeat(void (*send)(json_object *message));

#endif
