/*
 * Cuts a TCP socket off, by having it take only packets with the highest time to live, which nobody
 * sends. Its calls and those of its peers then hang, as in a real cut. It takes no privilege.
 */
#ifndef NVL72_LAB_CUT_H
#define NVL72_LAB_CUT_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>

/* While a file with this ending is beside its keeper's PIDFILE, a node is cut off. */
#define CUT_SUFFIX ".cut"

#define HIGHEST_TTL 255

/* Any other kind of descriptor refuses these options, or ignores them. */
static inline void set_cut(int fd, bool cut)
{
	int least = cut ? HIGHEST_TTL : 0;

	setsockopt(fd, IPPROTO_IP, IP_MINTTL, &least, sizeof(least));
	setsockopt(fd, IPPROTO_IPV6, IPV6_MINHOPCOUNT, &least, sizeof(least));
}

#endif
