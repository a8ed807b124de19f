/* The node's one connection to srackd, with its heartbeat. Any thread may send. */
#ifndef NVL72_SPANK_UPLINK_H
#define NVL72_SPANK_UPLINK_H

#include "common/link.h"
#include "common/xid.h"

/* Both are called on the uplink's thread, and must not block. */
struct uplink_listener {
	void (*changed)(bool up);
	void (*received)(json_object *message);
};

bool uplink_start(const char *node_name, int64_t boot_time, struct uplink_listener listener);

/* For good: a reconfigured slurmd's old process must not take the connection from the new one. */
void uplink_stop(void);

bool uplink_is_up(void);

/* Releases the message. It is lost if the link is down. */
void uplink_send(json_object *message);

/* Sent if it is news or `always`, and again on each new connection. Releases the message. */
void uplink_send_health(json_object *message, bool always);

/* Kept, and sent again on a new connection, until srackd has dealt with it. */
void uplink_send_xid(const struct xid *xid);

#endif
