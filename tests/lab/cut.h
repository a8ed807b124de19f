/*
 * Cuts a TCP socket off, with a filter that drops each packet that comes to it. Its calls and those
 * of its peers then hang, as in a real cut. It takes no privilege.
 */
#ifndef NVL72_LAB_CUT_H
#define NVL72_LAB_CUT_H

#include <linux/filter.h>
#include <stdbool.h>
#include <sys/socket.h>

/* While a file with this ending is beside its keeper's PIDFILE, a node is cut off. */
#define CUT_SUFFIX ".cut"

/* Does nothing to any other kind of descriptor. */
static inline void set_cut(int fd, bool cut)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog program = {1, &drop};
	int family = 0;

	if (getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof(family)}) == 0 &&
	    (family == AF_INET || family == AF_INET6))
		setsockopt(fd, SOL_SOCKET, cut ? SO_ATTACH_FILTER : SO_DETACH_FILTER, &program,
			   sizeof(program));
}

#endif
