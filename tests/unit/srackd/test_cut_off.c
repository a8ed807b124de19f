/* What srackd tells the nodes about a cut. */
#include <stdio.h>

#include "tests/unit/srackd/site.h"
#include "tools/srackd/model/node.h"

/* The last such message that the host has yet to read, or NULL. */
static json_object *unread(const struct host *host, const char *type)
{
	json_object *inbox = host->connection ? host->connection->inbox : NULL;

	for (size_t i = inbox ? json_object_array_length(inbox) : 0; i-- > 0;) {
		if (message_is(json_object_array_get_idx(inbox, i), type))
			return json_object_array_get_idx(inbox, i);
	}
	return NULL;
}

/* Waits for them, and returns them as "10 n1 n2". */
static const char *next_terms(const struct host *host)
{
	static char text[256];
	bool ok = true;
	uint32_t count = 0;

	site_tick();
	within_seconds(40, unread(host, "cut_off"));

	json_object *terms = unread(host, "cut_off");
	json_object *peers = json_read_array(terms, "peers", &count, &ok);
	int used = snprintf(text, sizeof(text), "%u", json_read_u32(terms, "dead_after_s", &ok));

	for (uint32_t i = 0; i < count; i++)
		used += snprintf(
			text + used, sizeof(text) - (size_t)used, " %s",
			json_read_string(json_object_array_get_idx(peers, i), "name", &ok));
	cr_assert(ok);
	return text;
}

static void start(void)
{
	site_start(2, "");
}

TestSuite(terms, .init = start, .fini = site_stop);

Test(terms, a_node_hears_of_its_rack_once_on_each_connection)
{
	host_hang_up(host(8));
	assert_text(next_terms(host(8)), "10 n7 n8 n9 n10 n11 n12");
	for (int64_t until_ms = now_ms() + 90000; now_ms() < until_ms;) {
		site_tick();
		cr_assert_null(unread(host(8), "cut_off"));
	}
}

Test(terms, they_follow_the_configuration)
{
	site_configure("PauseCutOff=no");
	assert_text(next_terms(host(1)), "0");
	site_configure("PauseCutOff=YES DeadAfter=4");
	assert_text(next_terms(host(1)), "4 n1 n2 n3 n4 n5 n6");
	site_configure("ObserveOnly=faults");
	assert_text(next_terms(host(1)), "0");
	cr_assert_null(load("BlockName=r1 Nodes=n[1-18]", "PauseCutOff=soon"));
	assert_contains(load_diag.error, "PauseCutOff=soon is neither yes nor no");
}

Test(terms, paused_steps_wait_while_a_verdict_is_on_its_way)
{
	site.call_ms = 1000;
	host(2)->frozen = true;
	within_seconds(30, node_find("n2")->update.under_way);
	host(2)->frozen = false;
	host_send(host(2), message_create("paused"));
	cr_assert_null(unread(host(2), "settled"));
	within_seconds(30, !node_find("n2")->update.under_way);
	host_send(host(2), message_create("paused"));
	cr_assert_not_null(unread(host(2), "settled"));
}
