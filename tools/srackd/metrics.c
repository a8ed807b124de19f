#include "tools/srackd/metrics.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/http.h>
#include <string.h>

#include "tools/srackd/exposition.h"
#include "tools/srackd/log.h"
#include "tools/srackd/poll.h"
#include "tools/srackd/world.h"

#define TIMEOUT_S 10
#define MAX_HEADER_BYTES 8192

/* However often it is asked, the main loop writes the page at most this often, and keeps one copy.
 */
#define FRESH_MS 1000

static void on_request(struct evhttp_request *request, void *unused)
{
	static struct evbuffer *page;
	static int64_t written_ms;

	(void)unused;
	if (!page || monotonic_ms() - written_ms >= FRESH_MS) {
		if (page)
			evbuffer_free(page);
		page = evbuffer_new();
		exposition_write(page);
		written_ms = monotonic_ms();
	}
	poll_racks_soon();
	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
			  "text/plain; version=0.0.4; charset=utf-8");
	evbuffer_add_buffer_reference(evhttp_request_get_output_buffer(request), page);
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

void metrics_start(struct event_base *base)
{
	const struct metrics_setting *setting = &world.config->metrics;
	const char *address = setting->address ? setting->address : "127.0.0.1";
	uint16_t port = setting->port ? (uint16_t)setting->port : (uint16_t)(world.site.port + 1);
	struct evhttp *http = setting->off ? NULL : evhttp_new(base);

	if (!http)
		return;
	evhttp_set_allowed_methods(http, EVHTTP_REQ_GET);
	evhttp_set_timeout(http, TIMEOUT_S);
	evhttp_set_max_headers_size(http, MAX_HEADER_BYTES);
	evhttp_set_max_body_size(http, 0);
	evhttp_set_cb(http, "/metrics", on_request, NULL);
	if (evhttp_bind_socket(http, address, port) == 0) {
		log_line("metrics are on %s port %u", address, port);
		return;
	}
	log_line("no metrics: cannot listen on %s port %u: %s", address, port, strerror(errno));
	evhttp_free(http);
}
