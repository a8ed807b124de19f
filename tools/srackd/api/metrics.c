#include "tools/srackd/api/metrics.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "tools/srackd/api/exposition.h"
#include "tools/srackd/model/world.h"
#include "tools/srackd/runtime/log.h"
#include "tools/srackd/slurmctld/poll.h"

#define TIMEOUT_S 10
#define MAX_HEADER_BYTES 8192

/* However often it is asked, the main loop writes the page at most this often, and keeps one copy.
 */
#define FRESH_MS 1000

/* So that scrapers cannot use up the descriptors that the nodes need. */
#define CONNECTIONS_A_SECOND 50
#define MAX_CONNECTIONS 64

/* libevent does not tell when a connection closes, so each is known by its socket's inode. */
struct visitor {
	int fd;
	ino_t inode;
	uint64_t number; /* in the order of their coming; 0: none */
};

static struct {
	struct evconnlistener *listener;
	uint32_t accepted; /* in this second */
	struct visitor visitors[MAX_CONNECTIONS];
	uint64_t visits;
} door;

static bool is_open(const struct visitor *visitor)
{
	struct stat status;

	return visitor->number && fstat(visitor->fd, &status) == 0 && S_ISSOCK(status.st_mode) &&
	       status.st_ino == visitor->inode;
}

/* Hanging up on the oldest, rather than refusing, keeps idle ones from locking Prometheus out. */
static struct visitor *make_room(void)
{
	struct visitor *oldest = door.visitors;

	for (struct visitor *v = door.visitors; v < door.visitors + MAX_CONNECTIONS; v++) {
		if (!is_open(v))
			return v;
		if (v->number < oldest->number)
			oldest = v;
	}
	shutdown(oldest->fd, SHUT_RDWR);
	return oldest;
}

static void note_visitor(evutil_socket_t no_fd, short what, void *stream)
{
	int fd = bufferevent_getfd(stream);
	struct stat status;

	(void)no_fd, (void)what;
	if (fstat(fd, &status) == 0)
		*make_room() = (struct visitor){fd, status.st_ino, ++door.visits};
	bufferevent_decref(stream);
}

static void reopen_door(evutil_socket_t fd, short what, void *unused)
{
	(void)fd;
	(void)what;
	(void)unused;
	door.accepted = 0;
	evconnlistener_enable(door.listener);
}

static struct bufferevent *on_connection(struct event_base *base, void *unused)
{
	(void)unused;
	if (door.accepted++ == 0)
		event_base_once(base, -1, EV_TIMEOUT, reopen_door, NULL,
				&(struct timeval){.tv_sec = 1});
	if (door.accepted == CONNECTIONS_A_SECOND)
		evconnlistener_disable(door.listener);

	struct bufferevent *stream = bufferevent_socket_new(base, -1, 0);

	if (!stream)
		return NULL;
	bufferevent_setwatermark(stream, EV_READ, 0, (size_t)2 * MAX_HEADER_BYTES);
	/* It gets its socket only after this call. */
	bufferevent_incref(stream);
	event_base_once(base, -1, EV_TIMEOUT, note_visitor, stream, NULL);
	return stream;
}

static void on_request(struct evhttp_request *request, void *unused)
{
	static struct evbuffer *page;
	static int64_t written_ms;

	(void)unused;
	now_update();
	if (!page || ms_since(written_ms) >= FRESH_MS) {
		if (page)
			evbuffer_free(page);
		page = evbuffer_new();
		exposition_write(page);
		written_ms = now_ms();
	}
	poll_racks_soon();
	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
			  "text/plain; version=0.0.4; charset=utf-8");
	/* So that the rate of connections is that of pages too. */
	evhttp_add_header(evhttp_request_get_output_headers(request), "Connection", "close");
	evbuffer_add_buffer_reference(evhttp_request_get_output_buffer(request), page);
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

void metrics_start(struct event_base *base, uint16_t link_port)
{
	const struct metrics_setting *setting = &world_config()->metrics;
	const char *address = setting->address ? setting->address : "127.0.0.1";
	uint16_t port = setting->port ? (uint16_t)setting->port : (uint16_t)(link_port + 1);
	struct evhttp *http = setting->off ? NULL : evhttp_new(base);

	if (!http)
		return;
	evhttp_set_allowed_methods(http, EVHTTP_REQ_GET);
	evhttp_set_timeout(http, TIMEOUT_S);
	evhttp_set_max_headers_size(http, MAX_HEADER_BYTES);
	evhttp_set_max_body_size(http, 0);
	evhttp_set_cb(http, "/metrics", on_request, NULL);
	evhttp_set_bevcb(http, on_connection, NULL);

	struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, address, port);

	if (bound) {
		door.listener = evhttp_bound_socket_get_listener(bound);
		log_line("metrics are on %s port %u", address, port);
		return;
	}
	log_line("no metrics: cannot listen on %s port %u: %s", address, port, strerror(errno));
	evhttp_free(http);
}
