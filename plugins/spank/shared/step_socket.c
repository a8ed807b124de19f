#include "plugins/spank/shared/step_socket.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static int open_socket(const char *path, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	errno = ENAMETOOLONG;
	if (strlen(path) >= sizeof(address->sun_path))
		return -1;
	memcpy(address->sun_path, path, strlen(path) + 1);
	return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static int keep_if(bool ok, int fd)
{
	int error = errno;

	if (ok)
		return fd;
	if (fd >= 0)
		close(fd);
	errno = error;
	return -1;
}

static bool peer_is_us(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == getuid();
}

int step_socket_listen(const char *path)
{
	struct sockaddr_un address;
	int fd = open_socket(path, &address);

	if (fd >= 0)
		unlink(path);
	return keep_if(fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
			       chmod(path, 0600) == 0 && listen(fd, SOMAXCONN) == 0,
		       fd);
}

int step_socket_accept(int listener)
{
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	return keep_if(fd >= 0 && peer_is_us(fd), fd);
}

int step_socket_connect(const char *path)
{
	struct sockaddr_un address;
	int fd = open_socket(path, &address);

	return keep_if(fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
			       peer_is_us(fd),
		       fd);
}

bool step_socket_send(int fd, json_object *message)
{
	size_t length = 0;
	const char *text = json_object_to_json_string_length(
		message, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &length);

	return send(fd, text, length, MSG_NOSIGNAL) == (ssize_t)length;
}

json_object *step_socket_receive(int fd)
{
	char *text = alloc_array(LINK_MAX_FRAME_BYTES, 1);
	ssize_t size = recv(fd, text, LINK_MAX_FRAME_BYTES, 0);
	json_object *message = NULL;

	if (size > 0)
		message = message_parse(text, (size_t)size);
	free(text);
	return message;
}
