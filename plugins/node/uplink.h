/*
 * The node's one connection to srackd, with its heartbeat. The SPANK and power plugins share it,
 * and either may be absent. Any thread may send.
 */
#ifndef NVL72_NODE_UPLINK_H
#define NVL72_NODE_UPLINK_H

#include "common/health/xid.h"
#include "common/link/link.h"

/* Listeners are called on the uplink's thread, and must not block. */
typedef void uplink_receiver(json_object *message);

struct uplink_listener {
	void (*changed)(bool up);
	uplink_receiver *received;
};

/* In this order, which is the one in which slurmd loads the two plugins. */
bool uplink_start_health(int64_t boot_time, struct uplink_listener listener);
bool uplink_start_power(uplink_receiver *take_lease);

/* For good: a reconfigured slurmd's old process must not take the connection from the new one. */
void uplink_stop(void);

bool uplink_is_up(void);

/* Releases the message. It is lost if the link is down. */
void uplink_send(json_object *message);

/* A heartbeat with readings, in place of the next plain one. Releases the message. */
void uplink_send_report(json_object *beat);

/* Sent if it is news or `always`, and again on each new connection. Releases the message. */
void uplink_send_health(json_object *message, bool always);

/* Kept, and sent again on a new connection, until srackd has dealt with it. */
void uplink_send_xid(const struct xid *xid);

#endif
