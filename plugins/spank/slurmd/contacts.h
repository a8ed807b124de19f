/*
 * The hosts by which a node tells whether it is cut off: the controllers, and the other nodes of
 * its rack. Names are looked up beforehand, since a node that is cut off has no DNS.
 */
#ifndef NVL72_SPANK_SLURMD_CONTACTS_H
#define NVL72_SPANK_SLURMD_CONTACTS_H

#include <sys/socket.h>

#include "common/health/cut_off.h"
#include "common/link/link.h"

#define MAX_CONTACTS (2 * LINK_MAX_HOSTS + CUT_OFF_MAX_PEERS)

struct contact {
	struct sockaddr_storage address;
	socklen_t size;
};

struct contacts {
	int64_t dead_after_ms; /* 0: the node is not to pause */
	struct contact hosts[MAX_CONTACTS];
	uint32_t count;
	uint32_t peer_count;
};

/* Takes srackd's "cut_off" message, and keeps the result on the disk. It may wait for DNS. */
void contacts_take(struct contacts *contacts, json_object *message, const struct link_site *site);

/* Reads what an earlier slurmd has kept, if anything. */
void contacts_load(struct contacts *contacts);

enum contact_result {
	CONTACT_MADE, /* a host accepted or refused; its kernel does that, however busy it is */
	CONTACT_FAILED,
	CONTACT_UNTRIED, /* this node is short of something, such as descriptors */
};

/* Connects to them. A failure takes the whole time. */
enum contact_result contacts_try(const struct contacts *contacts, int64_t timeout_ms);

#endif
