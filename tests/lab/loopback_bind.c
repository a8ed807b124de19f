/* Preloaded into programs that have no option for it: a bind to every address binds to loopback. */
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int fd, __CONST_SOCKADDR_ARG address, socklen_t length)
{
	const struct sockaddr *given = address.__sockaddr__;
	const void *used = given;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;

	if (given->sa_family == AF_INET && address.__sockaddr_in__->sin_addr.s_addr == INADDR_ANY) {
		v4 = *address.__sockaddr_in__;
		v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
		used = &v4;
	} else if (given->sa_family == AF_INET6 &&
		   IN6_IS_ADDR_UNSPECIFIED(&address.__sockaddr_in6__->sin6_addr)) {
		v6 = *address.__sockaddr_in6__;
		v6.sin6_addr = (struct in6_addr){.s6_addr = {[10] = 0xff, 0xff, 127, 0, 0, 1}};
		used = &v6;
	}
	return (int)syscall(SYS_bind, fd, used, length);
}
