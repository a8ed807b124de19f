#include "tools/srackd/runtime/server.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "tools/srackd/runtime/log.h"
#include "tools/srackd/runtime/now.h"
#include "tools/srackd/runtime/workers.h"

#define GREETING_S 3
#define REQUEST_S 20
#define MAX_STRANGERS 1024
#define MAX_PER_USER 256
#define MAX_GUESTS 2048
#define MAX_UNSENT_BYTES (8 << 20)

/* For a greeting's credential to be checked, and how many may wait for that. */
#define CHECK_S 10
#define MAX_GREETINGS 16384
#define MAX_GREETINGS_BYTES (32 << 20)

/* A reply goes on while less than this is unsent. */
#define REPLY_UNSENT_BYTES (32 << 10)

/* Replies hold the loop for about this long at a time, and rest when none of them can go on. */
#define REPLY_TURN_MS 2
#define REPLY_REST_MS 5

/*
 * A stranger has not said who it is, and what a claimant has said is yet to be checked. A guest
 * has proved who it is, and is not a node.
 */
enum trust {
	STRANGER,
	CLAIMANT,
	GUEST,
	MEMBER,
	TRUST_LEVELS
};

/* It outlives a connection that closes during the check. */
struct greeting {
	struct connection *connection;
	atomic_bool abandoned;
	bool accepted;
	struct link link;
	struct frame answer;
	struct diag diag;
	size_t size;
	uint8_t bytes[];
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
	struct greeting *greeting; /* a claimant's */
	uint64_t sent_bytes;
	struct connection_reply reply;
	TAILQ_ENTRY(connection) entry;
	TAILQ_ENTRY(connection) reply_entry;
};

static struct {
	struct event_base *base;
	const struct link_site *site;
	struct server_listener listener;
	TAILQ_HEAD(, connection) lists[TRUST_LEVELS];
	uint32_t counts[TRUST_LEVELS];
	uint32_t greeting_count;
	size_t greeting_bytes;
} server;

/* The connections that have a reply under way; the first is the next to advance. */
static struct {
	TAILQ_HEAD(, connection) turns;
	uint32_t count;
	struct event *timer;
} replies;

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

static void end_reply(struct connection *connection)
{
	if (!connection->reply.advance)
		return;
	TAILQ_REMOVE(&replies.turns, connection, reply_entry);
	replies.count--;
	connection->reply.release(connection->reply.data);
	connection->reply = (struct connection_reply){0};
}

static void destroy(struct connection *connection)
{
	now_update();
	end_reply(connection);
	if (connection->greeting)
		connection->greeting->abandoned = true;
	if (connection->trust >= GUEST)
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

static size_t unsent_bytes(const struct connection *connection)
{
	return evbuffer_get_length(bufferevent_get_output(connection->stream));
}

/* A node's frame goes out at once if it can, which saves two changes of the poll set. */
static void send_frame(struct connection *connection, struct frame frame)
{
	size_t unsent = unsent_bytes(connection);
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
	connection->sent_bytes += frame.size;
	free(frame.bytes);
}

void connection_send(struct connection *connection, json_object *message)
{
	send_frame(connection, link_seal(&connection->link, message));
	json_object_put(message);
}

uint64_t connection_sent_bytes(const struct connection *connection)
{
	return connection->sent_bytes;
}

/* Returns whether it has sent anything. A peer that keeps reading gets more time. */
static bool advance_reply(struct connection *connection)
{
	bool advanced = !connection->closing && unsent_bytes(connection) < REPLY_UNSENT_BYTES &&
			connection->reply.advance(connection->reply.data);

	if (connection->closing)
		end_reply(connection);
	else if (advanced)
		set_deadline(connection, REQUEST_S);
	return advanced;
}

static void advance_replies_in(int ms)
{
	evtimer_add(replies.timer, &(struct timeval){.tv_usec = ms * 1000L});
}

static void advance_replies(evutil_socket_t fd, short events, void *unused)
{
	bool advanced = false;

	(void)fd, (void)events, (void)unused;
	now_update();

	int64_t began_ms = now_ms();

	for (uint32_t left = replies.count; left && ms_since(began_ms) < REPLY_TURN_MS; left--) {
		struct connection *connection = TAILQ_FIRST(&replies.turns);

		TAILQ_REMOVE(&replies.turns, connection, reply_entry);
		TAILQ_INSERT_TAIL(&replies.turns, connection, reply_entry);
		advanced |= advance_reply(connection);
		now_update();
	}
	if (replies.count)
		advance_replies_in(advanced ? 0 : REPLY_REST_MS);
}

void connection_start_reply(struct connection *connection, struct connection_reply reply)
{
	connection->reply = reply;
	TAILQ_INSERT_HEAD(&replies.turns, connection, reply_entry);
	replies.count++;
	advance_replies_in(0);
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

static void check_greeting(void *data)
{
	struct greeting *greeting = data;

	greeting->accepted = !greeting->abandoned &&
			     link_accept(&greeting->link, server.site, greeting->bytes,
					 greeting->size, &greeting->answer, &greeting->diag);
}

static void answer_greeting(struct connection *connection, struct greeting *greeting)
{
	uid_t user = greeting->link.peer;

	connection->greeting = NULL;
	if (greeting->accepted && !has_room_for(user))
		greeting->accepted =
			diag_fail(&greeting->diag, "user %u has too many", (unsigned)user);
	if (!greeting->accepted) {
		connection_drop(connection, greeting->diag.error);
		return;
	}
	connection->link = greeting->link;
	leave(connection);
	join(connection, GUEST);
	set_deadline(connection, REQUEST_S);
	send_frame(connection, greeting->answer);
	greeting->answer.bytes = NULL;
	bufferevent_enable(connection->stream, EV_READ);
	/* For what has come meanwhile. */
	bufferevent_trigger(connection->stream, EV_READ, 0);
}

static void take_checked_greeting(void *data)
{
	struct greeting *greeting = data;

	server.greeting_count--;
	server.greeting_bytes -= greeting->size;
	if (!greeting->abandoned)
		answer_greeting(greeting->connection, greeting);
	free(greeting->answer.bytes);
	sodium_memzero(greeting, sizeof(*greeting));
	free(greeting);
}

static void take_greeting(struct connection *connection, const uint8_t *bytes, size_t size)
{
	if (server.greeting_count >= MAX_GREETINGS || server.greeting_bytes > MAX_GREETINGS_BYTES) {
		connection_drop(connection, "too many wait to be authenticated");
		return;
	}

	struct greeting *greeting = alloc_array(1, sizeof(*greeting) + size);

	greeting->connection = connection;
	greeting->size = size;
	memcpy(greeting->bytes, bytes, size);
	connection->greeting = greeting;
	server.greeting_count++;
	server.greeting_bytes += size;
	leave(connection);
	join(connection, CLAIMANT);
	set_deadline(connection, CHECK_S);
	bufferevent_disable(connection->stream, EV_READ);
	workers_authenticate(check_greeting, take_checked_greeting, greeting);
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

	while (!connection->closing && !connection->heard_out && connection->trust != CLAIMANT &&
	       evbuffer_copyout(input, header, sizeof(header)) == sizeof(header)) {
		bool stranger = connection->trust == STRANGER;
		size_t size = link_frame_size(header), whole = sizeof(header) + size;

		if (size > LINK_MAX_FRAME_BYTES) {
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
	TAILQ_INIT(&replies.turns);
	replies.timer = evtimer_new(base, advance_replies, NULL);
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
