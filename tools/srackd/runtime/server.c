#include "tools/srackd/runtime/server.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "tools/srackd/runtime/log.h"
#include "tools/srackd/runtime/now.h"

#define GREETING_S 3
#define REQUEST_S 20
#define MAX_STRANGERS 1024
#define MAX_PER_USER 256
#define MAX_GUESTS 2048
#define MAX_UNSENT_BYTES (8 << 20)

/* A stranger has not proved who it is; a guest has, and is not a node. */
enum trust {
	STRANGER,
	GUEST,
	MEMBER,
	TRUST_LEVELS
};

struct connection {
	struct bufferevent *stream;
	struct event *deadline; /* closes it; for slow peers, whatever they send meanwhile */
	enum trust trust;
	bool heard_out;
	bool closing;
	struct link link;
	void *node;
	char address[INET6_ADDRSTRLEN];
	TAILQ_ENTRY(connection) entry;
};

static struct {
	struct event_base *base;
	const struct link_site *site;
	struct server_listener listener;
	TAILQ_HEAD(, connection) lists[TRUST_LEVELS];
	uint32_t counts[TRUST_LEVELS];
} server;

static void set_deadline(struct connection *connection, int seconds)
{
	evtimer_add(connection->deadline, &(struct timeval){.tv_sec = seconds});
}

static void join(struct connection *connection, enum trust trust)
{
	connection->trust = trust;
	TAILQ_INSERT_TAIL(&server.lists[trust], connection, entry);
	server.counts[trust]++;
}

static void leave(struct connection *connection)
{
	TAILQ_REMOVE(&server.lists[connection->trust], connection, entry);
	server.counts[connection->trust]--;
}

static void destroy(struct connection *connection)
{
	now_update();
	if (connection->trust != STRANGER)
		server.listener.closed(connection);
	leave(connection);
	bufferevent_free(connection->stream);
	event_free(connection->deadline);
	sodium_memzero(connection, sizeof(*connection));
	free(connection);
}

void connection_drop(struct connection *connection, const char *why)
{
	if (why && !connection->closing)
		log_sparingly("dropped a connection from %s: %s", connection->address, why);
	connection->closing = true;
	bufferevent_disable(connection->stream, EV_READ | EV_WRITE);
	set_deadline(connection, 0);
}

static void on_deadline(evutil_socket_t fd, short events, void *context)
{
	struct connection *connection = context;

	(void)fd, (void)events;
	if (!connection->closing)
		log_sparingly("dropped a connection from %s: too slow", connection->address);
	destroy(connection);
}

static void on_written(struct bufferevent *stream, void *connection)
{
	(void)stream;
	if (((struct connection *)connection)->closing)
		destroy(connection);
}

static void on_hangup(struct bufferevent *stream, short events, void *connection)
{
	(void)stream, (void)events;
	destroy(connection);
}

void connection_stop_reading(struct connection *connection)
{
	connection->heard_out = true;
	bufferevent_disable(connection->stream, EV_READ);
}

void connection_finish(struct connection *connection)
{
	connection->closing = true;
	connection_stop_reading(connection);
}

/* A node's frame goes out at once if it can, which saves two changes of the poll set. */
static void send_frame(struct connection *connection, struct frame frame)
{
	size_t unsent = evbuffer_get_length(bufferevent_get_output(connection->stream));
	ssize_t sent = 0;

	if (unsent > MAX_UNSENT_BYTES)
		connection_drop(connection, "it does not read");
	if (frame.bytes && !connection->closing) {
		if (!unsent && connection->trust == MEMBER)
			sent = send(bufferevent_getfd(connection->stream), frame.bytes, frame.size,
				    MSG_DONTWAIT);
		if (sent < 0)
			sent = 0;
		if ((size_t)sent < frame.size)
			bufferevent_write(connection->stream, frame.bytes + sent,
					  frame.size - (size_t)sent);
	}
	free(frame.bytes);
}

void connection_send(struct connection *connection, json_object *message)
{
	send_frame(connection, link_seal(&connection->link, message));
	json_object_put(message);
}

static bool has_room_for(uid_t user)
{
	struct connection *guest;
	uint32_t own = 0;

	if (link_site_trusts(server.site, user))
		return true;
	TAILQ_FOREACH(guest, &server.lists[GUEST], entry)
	own += guest->link.peer == user;
	return own < MAX_PER_USER && server.counts[GUEST] < MAX_GUESTS;
}

static void take_greeting(struct connection *connection, const uint8_t *bytes, size_t size)
{
	struct frame answer = {0};
	struct diag diag = {0};

	if (!link_accept(&connection->link, server.site, bytes, size, &answer, &diag) ||
	    !(has_room_for(connection->link.peer) ||
	      diag_fail(&diag, "user %u has too many", (unsigned)connection->link.peer))) {
		free(answer.bytes);
		connection_drop(connection, diag.error);
		return;
	}
	leave(connection);
	join(connection, GUEST);
	set_deadline(connection, REQUEST_S);
	send_frame(connection, answer);
}

static void take_message(struct connection *connection, const uint8_t *bytes, size_t size)
{
	json_object *message = link_open(&connection->link, bytes, size);

	now_update();
	if (message)
		server.listener.received(connection, message);
	else
		connection_drop(connection, "a message was changed, replayed or malformed");
	json_object_put(message);
}

static void on_readable(struct bufferevent *stream, void *context)
{
	struct connection *connection = context;
	struct evbuffer *input = bufferevent_get_input(stream);
	uint8_t header[LINK_HEADER_BYTES];

	while (!connection->closing && !connection->heard_out &&
	       evbuffer_copyout(input, header, sizeof(header)) == sizeof(header)) {
		bool stranger = connection->trust == STRANGER;
		size_t size = link_frame_size(header), whole = sizeof(header) + size;

		if (size > (stranger ? LINK_MAX_GREETING_BYTES : LINK_MAX_FRAME_BYTES)) {
			connection_drop(connection, "a frame is too large");
			return;
		}
		if (evbuffer_get_length(input) < whole)
			return;

		const uint8_t *bytes = evbuffer_pullup(input, (ev_ssize_t)whole) + sizeof(header);

		if (stranger)
			take_greeting(connection, bytes, size);
		else
			take_message(connection, bytes, size);
		evbuffer_drain(input, whole);
	}
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address,
		      int length, void *unused)
{
	struct connection *connection = alloc_array(1, sizeof(*connection));

	(void)listener, (void)unused;
	/* Making room, rather than refusing, keeps idle strangers from locking the nodes out. */
	if (server.counts[STRANGER] >= MAX_STRANGERS)
		destroy(TAILQ_FIRST(&server.lists[STRANGER]));
	getnameinfo(address, (socklen_t)length, connection->address, sizeof(connection->address),
		    NULL, 0, NI_NUMERICHOST);
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	connection->stream = bufferevent_socket_new(server.base, fd, BEV_OPT_CLOSE_ON_FREE);
	connection->deadline = evtimer_new(server.base, on_deadline, connection);
	if (!connection->stream || !connection->deadline)
		abort();
	join(connection, STRANGER);
	set_deadline(connection, GREETING_S);
	bufferevent_setcb(connection->stream, on_readable, on_written, on_hangup, connection);
	bufferevent_setwatermark(connection->stream, EV_READ, 0,
				 LINK_HEADER_BYTES + LINK_MAX_FRAME_BYTES);
	bufferevent_enable(connection->stream, EV_READ);
}

static void resume_accepting(evutil_socket_t fd, short events, void *listener)
{
	(void)fd, (void)events;
	evconnlistener_enable(listener);
}

static void on_accept_error(struct evconnlistener *listener, void *unused)
{
	(void)unused;
	log_sparingly("cannot accept a connection: %s", strerror(errno));
	evconnlistener_disable(listener);
	event_base_once(server.base, -1, EV_TIMEOUT, resume_accepting, listener,
			&(struct timeval){.tv_sec = 1});
}

bool server_start(struct event_base *base, const struct link_site *site, const char *address,
		  struct server_listener listener, struct diag *diag)
{
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE}, *found = NULL;
	char port[sizeof("65535")];
	bool listening = false;

	server.base = base;
	server.site = site;
	server.listener = listener;
	for (int i = 0; i < TRUST_LEVELS; i++)
		TAILQ_INIT(&server.lists[i]);
	snprintf(port, sizeof(port), "%u", site->port);

	int error = getaddrinfo(address, port, &hints, &found);

	if (error)
		return diag_fail(diag, "cannot listen on %s: %s", address, gai_strerror(error));
	for (const struct addrinfo *a = found; a; a = a->ai_next) {
		unsigned flags = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE |
				 (a->ai_family == AF_INET6 ? LEV_OPT_BIND_IPV6ONLY : 0);
		struct evconnlistener *socket = evconnlistener_new_bind(
			base, on_accept, NULL, flags, SOMAXCONN, a->ai_addr, (int)a->ai_addrlen);

		if (socket)
			evconnlistener_set_error_cb(socket, on_accept_error);
		else
			diag_fail(diag, "cannot listen on port %s: %s", port, strerror(errno));
		listening |= socket != NULL;
	}
	freeaddrinfo(found);
	return listening;
}

uid_t connection_user(const struct connection *connection)
{
	return connection->link.peer;
}

bool connection_is_trusted(const struct connection *connection)
{
	return link_site_trusts(server.site, connection->link.peer);
}

void connection_attach(struct connection *connection, void *node)
{
	connection->node = node;
	if (connection->closing || connection->trust == MEMBER)
		return;
	leave(connection);
	join(connection, MEMBER);
	evtimer_del(connection->deadline);
}

void *connection_node(const struct connection *connection)
{
	return connection->node;
}
