#include "common/link/client.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define DIAL_TIMEOUT_MS 2000
#define IO_TIMEOUT_MS 10000

static void set_timeouts(int fd, int timeout_ms)
{
	struct timeval timeout = {timeout_ms / 1000, (suseconds_t)(timeout_ms % 1000) * 1000};

	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
}

int client_dial(const char *host, uint16_t port, int timeout_ms)
{
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *addresses = NULL;
	char service[sizeof("65535")];
	int fd = -1, error = EADDRNOTAVAIL;

	snprintf(service, sizeof(service), "%u", port);
	if (getaddrinfo(host, service, &hints, &addresses) != 0)
		addresses = NULL;
	for (const struct addrinfo *a = addresses; a && fd < 0; a = a->ai_next) {
		fd = socket(a->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
		if (fd < 0)
			continue;
		set_timeouts(fd, timeout_ms);
		if (connect(fd, a->ai_addr, a->ai_addrlen) == 0)
			break;
		error = errno == EINPROGRESS ? ETIMEDOUT : errno;
		close(fd);
		fd = -1;
	}
	if (addresses)
		freeaddrinfo(addresses);
	errno = error;
	return fd;
}

/* Frees the frame. */
static bool send_frame(int fd, struct frame frame)
{
	size_t sent = 0;

	while (sent < frame.size) {
		ssize_t size = send(fd, frame.bytes + sent, frame.size - sent, MSG_NOSIGNAL);

		if (size < 0 && errno != EINTR)
			break;
		if (size > 0)
			sent += (size_t)size;
	}
	free(frame.bytes);
	return frame.size && sent == frame.size;
}

static bool receive_exactly(int fd, uint8_t *bytes, size_t size)
{
	for (size_t got = 0; got < size;) {
		ssize_t more = recv(fd, bytes + got, size - got, 0);

		if (more == 0 || (more < 0 && errno != EINTR))
			return false;
		if (more > 0)
			got += (size_t)more;
	}
	return true;
}

/* Without its header; no bytes on a failure. */
static struct frame receive_frame(int fd)
{
	uint8_t header[LINK_HEADER_BYTES];

	if (!receive_exactly(fd, header, sizeof(header)) ||
	    link_frame_size(header) > LINK_MAX_FRAME_BYTES)
		return (struct frame){0};

	struct frame frame = {alloc_array(link_frame_size(header), 1), link_frame_size(header)};

	if (receive_exactly(fd, frame.bytes, frame.size))
		return frame;
	free(frame.bytes);
	return (struct frame){0};
}

static bool shake_hands(struct client *client, const struct link_site *site, struct diag *diag)
{
	struct frame greeting = {0}, answer = {0};

	set_timeouts(client->fd, IO_TIMEOUT_MS);
	setsockopt(client->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	if (!link_greet(&client->link, site, &greeting, diag))
		return false;
	if (send_frame(client->fd, greeting))
		answer = receive_frame(client->fd);

	if (!answer.bytes)
		return diag_fail(diag, "it hung up or did not answer");

	bool ok = link_finish(&client->link, site, answer.bytes, answer.size, diag);

	free(answer.bytes);
	return ok;
}

bool client_connect(struct client *client, const struct link_site *site, struct diag *diag)
{
	for (uint32_t i = 0; i < site->host_count; i++) {
		struct diag attempt = {0};

		client->fd = client_dial(site->hosts[i], site->port, DIAL_TIMEOUT_MS);
		if (client->fd < 0)
			diag_fail(&attempt, "%s", strerror(errno));
		else if (shake_hands(client, site, &attempt))
			return true;
		client_close(client);
		if (i == 0)
			diag_fail(diag, "cannot reach srackd at %s port %u: %s", site->hosts[0],
				  site->port, attempt.error);
	}
	return false;
}

void client_close(struct client *client)
{
	if (client->fd >= 0)
		close(client->fd);
	client->fd = -1;
	sodium_memzero(&client->link, sizeof(client->link));
}

bool client_send(struct client *client, json_object *message)
{
	struct frame frame = link_seal(&client->link, message);

	json_object_put(message);
	return send_frame(client->fd, frame);
}

bool client_wait(const struct client *client, int timeout_ms)
{
	return poll(&(struct pollfd){.fd = client->fd, .events = POLLIN}, 1, timeout_ms) > 0;
}

json_object *client_receive(struct client *client)
{
	struct frame frame = receive_frame(client->fd);
	if (!frame.bytes)
		return NULL;

	json_object *message = link_open(&client->link, frame.bytes, frame.size);

	free(frame.bytes);
	return message;
}
