#include "plugins/spank/stepd/nccl.h"

#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/diag.h"
#include "common/base/number.h"

#define DEFAULT_PORT 28028
#define QUESTION "TIMEOUT 5\nSET FORMAT json\nSTATUS\n"
#define KEPT_BYTES 1000000

uint16_t nccl_port(const char *address)
{
	const char *colon = address ? strrchr(address, ':') : NULL;
	uint32_t port = 0;

	return colon && parse_u32(colon + 1, UINT16_MAX, &port) ? (uint16_t)port : DEFAULT_PORT;
}

/* Whether the user, and nobody else, listens on that port in this table of /proc. */
static bool is_users_port(const char *table, uint16_t port, uid_t user)
{
	FILE *file = fopen(table, "re");
	char line[256], found[8], owner[16];
	uint32_t own = 0, others = 0;

	while (file && fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%*s %*[0-9A-F]:%4s %*s 0A %*s %*s %*s %15s", found, owner) != 2 ||
		    strtoul(found, NULL, 16) != port)
			continue;
		if (strtoul(owner, NULL, 10) == user)
			own++;
		else
			others++;
	}
	if (file)
		fclose(file);
	return own && !others;
}

static int connect_to_loopback(int family, uint16_t port)
{
	struct addrinfo wanted = {.ai_family = family, .ai_socktype = SOCK_STREAM}, *address = NULL;
	char service[sizeof("65535")];

	snprintf(service, sizeof(service), "%u", port);
	if (getaddrinfo(NULL, service, &wanted, &address) != 0)
		return -1;

	int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd >= 0 && (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){1, 0},
				   sizeof(struct timeval)) != 0 ||
			connect(fd, address->ai_addr, address->ai_addrlen) != 0)) {
		close(fd);
		fd = -1;
	}
	freeaddrinfo(address);
	return fd;
}

struct answer {
	struct ras_report report;
	char line[256]; /* the rest of a longer one is dropped */
	size_t length;
	char *kept;
	size_t kept_bytes;
};

static void take_byte(struct answer *answer, char byte)
{
	if (byte != '\n') {
		if (answer->length < sizeof(answer->line) - 1)
			answer->line[answer->length++] = byte;
		return;
	}
	answer->line[answer->length] = '\0';
	answer->length = 0;
	ras_take_line(&answer->report, answer->line);
	if (answer->kept_bytes >= KEPT_BYTES - sizeof(answer->line))
		return;
	diag_make_printable(answer->line);
	answer->kept_bytes +=
		(size_t)snprintf(answer->kept + answer->kept_bytes, KEPT_BYTES - answer->kept_bytes,
				 "%s\n", answer->line);
}

/* Returns whether it was read to its end. */
static bool read_answer(int fd, struct answer *answer, int64_t until_ms)
{
	char bytes[16384];

	for (int64_t left_ms; (left_ms = until_ms - monotonic_ms()) > 0;) {
		if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, (int)left_ms) <= 0)
			continue;

		ssize_t count = recv(fd, bytes, sizeof(bytes), MSG_DONTWAIT);

		if (count <= 0)
			return count == 0;
		for (ssize_t i = 0; i < count; i++)
			take_byte(answer, bytes[i]);
	}
	return false;
}

char *nccl_ask(uint16_t port, uid_t user, struct ras_rank *laggard)
{
	int64_t until_ms = monotonic_ms() + RAS_MOST_MS;
	int fd = -1;

	*laggard = (struct ras_rank){0};
	if (is_users_port("/proc/net/tcp", port, user))
		fd = connect_to_loopback(AF_INET, port);
	if (fd < 0 && is_users_port("/proc/net/tcp6", port, user))
		fd = connect_to_loopback(AF_INET6, port);
	if (fd < 0)
		return NULL;

	struct answer answer = {.kept = alloc_array(KEPT_BYTES, 1)};

	if (send(fd, QUESTION, strlen(QUESTION), MSG_NOSIGNAL) < 0 ||
	    !read_answer(fd, &answer, until_ms) || !ras_find_laggard(&answer.report, laggard))
		*laggard = (struct ras_rank){0};
	close(fd);
	return answer.kept;
}
