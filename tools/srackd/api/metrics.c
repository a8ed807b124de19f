#include "tools/srackd/api/metrics.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <string.h>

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

static struct {
	struct evconnlistener *listener;
	uint32_t accepted; /* in this second */
} door;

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
	return bufferevent_socket_new(base, -1, 0);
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
