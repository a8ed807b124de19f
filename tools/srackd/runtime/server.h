/* srackd's connections: accepting, authenticating and bounding them. */
#ifndef NVL72_SRACKD_RUNTIME_SERVER_H
#define NVL72_SRACKD_RUNTIME_SERVER_H

#include <event2/event.h>

#include "common/link/link.h"

struct connection;

struct server_listener {
	/* The caller keeps the message. */
	void (*received)(struct connection *connection, json_object *message);
	void (*closed)(struct connection *connection);
};

/* With a NULL address, listens on all. */
bool server_start(struct event_base *base, const struct link_site *site, const char *address,
		  struct server_listener listener, struct diag *diag);

uid_t connection_user(const struct connection *connection);

/* Root or SlurmUser, or slurmd's user. */
bool connection_is_trusted(const struct connection *connection);

/* A connection lasts a few seconds, unless it becomes a node's. */
void connection_attach(struct connection *connection, void *node);
void *connection_node(const struct connection *connection);

/* Releases the message. */
void connection_send(struct connection *connection, json_object *message);

/* The bytes of all that has been sent on it, or waits to be. */
uint64_t connection_sent_bytes(const struct connection *connection);

/* An answer that is too long to send at once, or that has to wait. */
struct connection_reply {
	/* Sends a slice and returns true, or returns false to be asked again a little later. */
	bool (*advance)(void *data);
	void (*release)(void *data);
	void *data;
};

/*
 * Has the reply advance whenever the peer has taken most of what was sent, in turn with those of
 * the other connections. It is released once the connection is finished or gone.
 */
void connection_start_reply(struct connection *connection, struct connection_reply reply);

/* It has said all that it may. */
void connection_stop_reading(struct connection *connection);

/* Both take effect later, from the main loop; `finish` first sends what is waiting. */
void connection_finish(struct connection *connection);
void connection_drop(struct connection *connection, const char *why);

#endif
