/*
 * A connection to srackd, as slurmd and srack hold it. Its calls block, and one thread may send
 * while another receives.
 */
#ifndef NVL72_LINK_CLIENT_H
#define NVL72_LINK_CLIENT_H

#include "common/link/link.h"

struct client {
	int fd;
	struct link link;
};

/* Returns a descriptor, or -1 with errno set. */
int client_dial(const char *host, uint16_t port, int timeout_ms);

/* Tries each controller in turn; a srackd that is standing by hangs up. */
bool client_connect(struct client *client, const struct link_site *site, struct diag *diag);
void client_close(struct client *client);

/* Releases the message. */
bool client_send(struct client *client, json_object *message);

/* Waits until there is something to receive, or the connection has failed. False on a timeout. */
bool client_wait(const struct client *client, int timeout_ms);

/* NULL if the connection fails, or stays silent for some seconds. */
json_object *client_receive(struct client *client);

#endif
