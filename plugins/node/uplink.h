/*
 * The connection from slurmd to srackd, which carries the node's heartbeat. The SPANK and power
 * plugins share it, and either may be absent. Any thread may send.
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

/*
 * Each plugin registers its listener, and the first call starts the connection. slurmd loads the
 * two plugins in this order.
 */
bool uplink_start_health(int64_t boot_time, struct uplink_listener listener);
bool uplink_start_power(uplink_receiver *take_lease);

/*
 * Gives up the connection for good. After a reconfigure, the old slurmd must not take it from the
 * new one.
 */
void uplink_stop(void);

/* The power plugin ends first. The SPANK plugin may still have something to say. */
void uplink_stop_power(void);

/* Replaces a connection that has fallen silent. After a cut, TCP is slow to try the old one again.
 */
void uplink_reconnect(void);

/* When srackd's last message came, on the monotonic clock; 0 if none has. */
int64_t uplink_heard_ms(void);

bool uplink_is_up(void);

/* Sends the message and releases it. It is lost if the connection is down. */
void uplink_send(json_object *message);

/* An Xid in the next seconds names this run, which may have ended by the time srackd hears. */
void uplink_note_failed_task(uint32_t job_id, uint32_t run);

/* Sends a heartbeat with power readings, in place of the next plain one. Releases the message. */
void uplink_send_report(json_object *beat);

/*
 * Sends the node's health if it has changed or if `always`, and again on each new connection.
 * Releases the message.
 */
void uplink_send_health(json_object *message, bool always);

/* Likewise what the node sees of its jobs' progress. */
void uplink_send_activity(json_object *message);

/*
 * Reports an Xid. It is kept, and sent again on each new connection, until srackd has dealt with
 * it.
 */
void uplink_send_xid(const struct xid *xid);

#endif
