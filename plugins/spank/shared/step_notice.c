#include "plugins/spank/shared/step_notice.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/clock.h"

/* It holds the socket's abstract name, which the kernel has chosen, without the leading NUL. */
#define NAME_VARIABLE "_NVL72_STEP_NOTICES"

/* Anyone on the node can send one, but only those of the job's owner count. */
#define MOST_NOTICES 1024

struct notice {
	int64_t at_ms;
	uint8_t terminated;
	uint8_t launch_failed;
};

int step_notice_listen(spank_t spank)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	socklen_t size = sizeof(address) - 1;
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	spank_unsetenv(spank, NAME_VARIABLE);
	if (fd < 0)
		return -1;
	if (setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) != 0 ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address.sun_family)) != 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &size) != 0) {
		close(fd);
		return -1;
	}
	spank_setenv(spank, NAME_VARIABLE, address.sun_path + 1, 1);
	return fd;
}

static bool is_from(const struct msghdr *message, uid_t owner)
{
	const struct cmsghdr *header = CMSG_FIRSTHDR(message);
	struct ucred sender;

	if (!header || header->cmsg_type != SCM_CREDENTIALS)
		return false;
	memcpy(&sender, CMSG_DATA(header), sizeof(sender));
	return sender.uid == owner;
}

void step_notice_collect(int fd, uid_t owner, struct failed_steps *failed)
{
	for (int i = 0; fd >= 0 && i < MOST_NOTICES; i++) {
		struct notice notice = {0};
		_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
		struct msghdr message = {
			.msg_iov = &(struct iovec){&notice, sizeof(notice)},
			.msg_iovlen = 1,
			.msg_control = control,
			.msg_controllen = sizeof(control),
		};

		if (recvmsg(fd, &message, 0) < 0)
			return;
		if (!is_from(&message, owner))
			continue;
		failed->last_ms = notice.at_ms;
		failed->terminated |= notice.terminated;
		failed->launch_failed |= notice.launch_failed;
	}
}

bool step_notice_is_wanted(void)
{
	return getenv(NAME_VARIABLE) != NULL;
}

void step_notice_send(bool terminated, bool launch_failed)
{
	const char *name = getenv(NAME_VARIABLE);
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	struct notice notice;

	if (!name || strlen(name) + 1 >= sizeof(address.sun_path))
		return;
	memcpy(address.sun_path + 1, name, strlen(name) + 1);
	memset(&notice, 0, sizeof(notice));
	notice.at_ms = monotonic_ms();
	notice.terminated = terminated;
	notice.launch_failed = launch_failed;

	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return;
	sendto(fd, &notice, sizeof(notice), 0, (struct sockaddr *)&address,
	       offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
	close(fd);
}
