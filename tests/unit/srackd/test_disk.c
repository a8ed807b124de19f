/* What srackd does while StateSaveLocation is full, or hangs. */
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "tests/unit/srackd/disk.h"
#include "tests/unit/srackd/site.h"
#include "tools/srackd/api/exposition.h"
#include "tools/srackd/runtime/journal.h"

#define PANEL "PowerName=panel Limit=17000 Racks=r1"
#define LOWER "{'type':'power_limit','device':'panel','limit_w':7000,'seconds':600}"

TestSuite(disk, .fini = site_stop);

static struct connection *send_request(const char *text)
{
	struct connection *connection = connection_open(0, NULL);

	connection_say(connection, json_tokener_parse(text));
	return connection;
}

/* Waits for the answer, and gives the warnings in it. */
static const char *warnings_of(struct connection *connection)
{
	static char text[32];
	bool ok = true;

	within_seconds(3, connection->closing);

	json_object *done = json_object_array_get_idx(connection->inbox, 0);

	assert_text(json_read_string(done, "error", &ok), "");
	snprintf(text, sizeof(text), "%s%s",
		 json_read_bool(done, "unwritten", &ok) ? "unwritten" : "",
		 json_read_bool(done, "disk_alarm", &ok) ? ", alarm" : "");
	cr_assert(ok);
	connection_close(connection);
	return text;
}

static struct connection *send_confirmation(const char *path)
{
	char text[128];

	snprintf(text, sizeof(text), "{'type':'confirm','job_id':1,'run':0,'path':'%s'}", path);
	return send_request(text);
}

static const char *confirm(const char *path)
{
	return warnings_of(send_confirmation(path));
}

static void start_with_a_job(void)
{
	site_start(1, PANEL);
	submit("n[1-4]", (struct site_job){0});
	pass_seconds(1);
	take_log();
}

static const char *checkpoint_after_a_kill(void)
{
	srackd_kill();
	srackd_start();
	return cell(ask("{'type':'jobs'}"), 0, "last_checkpoint");
}

static bool metrics_have(const char *line)
{
	struct evbuffer *page = evbuffer_new();

	exposition_write(page);

	bool found = evbuffer_search(page, line, strlen(line), NULL).pos >= 0;

	evbuffer_free(page);
	return found;
}

static off_t journal_size(void)
{
	struct stat status;

	cr_assert_eq(stat(site_path("nvl72_journal"), &status), 0);
	return status.st_size;
}

/* The paths in the file, in their order. Each line must be whole. */
static const char *paths_in_journal(void)
{
	static char paths[256];
	char *text =
		file_read(site_path("nvl72_journal"), 1, &(size_t){0}, NOWHERE, &(struct diag){0});

	paths[0] = '\0';
	for (char *rest = text, *line; *(line = strsep(&rest, "\n"));) {
		json_object *event = json_tokener_parse(line);
		size_t used = strlen(paths);

		cr_assert(event && rest, "this line is damaged: %s", line);
		snprintf(paths + used, sizeof(paths) - used, "%s",
			 json_read_string(event, "path", &(bool){true}));
		json_object_put(event);
	}
	free(text);
	return paths;
}

Test(disk, what_a_full_disk_refuses_is_written_later_in_order_with_an_alarm_meanwhile)
{
	start_with_a_job();
	assert_text(confirm("/a"), "");
	site_limit_files(journal_size() + 20);
	assert_text(confirm("/b"), "unwritten, alarm");
	pass_seconds(30);
	assert_text(confirm("/c"), "unwritten, alarm");
	cr_assert(has_logged("disk_alarm: cannot write the journal: File too large"));
	cr_assert(metrics_have("nvl72_alarm{kind=\"disk\"} 1\n"));
	take_log();
	site_break_disk(false);
	pass_seconds(2);
	assert_log("disk_alarm_over: the journal can be written again\n");
	cr_assert(metrics_have("nvl72_alarm{kind=\"disk\"} 0\n"));
	assert_text(paths_in_journal(), "/a/b/c");
	assert_text(checkpoint_after_a_kill(), "/c");
}

Test(disk, a_confirmation_is_answered_only_once_it_is_written)
{
	start_with_a_job();
	site_hang_disk(true);

	struct connection *connection = send_confirmation("/a");

	pass_seconds(1);
	cr_assert_not(connection->closing);
	site_hang_disk(false);
	assert_text(warnings_of(connection), "");
	site_hang_disk(true);
	assert_text(checkpoint_after_a_kill(), "/a");
}

Test(disk, a_hung_disk_delays_no_failover_and_raises_the_alarm)
{
	start_with_a_job();
	site_hang_disk(true);
	assert_text(confirm("/a"), "unwritten");
	host_log_xid(host(2), (struct xid){.number = 79});
	within_seconds(5, runs(&site.jobs[0], 1));
	within_seconds(12, has_logged("disk_alarm: cannot write the journal: the disk does not"));
	assert_text(site.jobs[0].resumed_from, "/a");
	site_hang_disk(false);
	within_seconds(2, has_logged("disk_alarm_over"));
	assert_text(checkpoint_after_a_kill(), "/a");
}

Test(disk, beyond_the_bound_each_jobs_last_checkpoint_is_kept)
{
	static char padding[8000];

	start_with_a_job();
	site_break_disk(true);
	memset(padding, 'x', sizeof(padding) - 1);
	for (size_t bytes = 0; bytes < (size_t)2 * JOURNAL_BACKLOG_BYTES;
	     bytes += sizeof(padding)) {
		json_object *event = event_create(EVENT_ENERGY, "padding");

		json_put_string(event, "padding", padding);
		journal_add(event);
	}
	assert_text(confirm("/a"), "unwritten, alarm");
	assert_text(confirm("/b"), "unwritten, alarm");
	site_break_disk(false);
	within_seconds(2, has_logged("journal_gap"));
	cr_assert_lt(journal_size(), JOURNAL_BACKLOG_BYTES + 3 * sizeof(padding));
	assert_text(checkpoint_after_a_kill(), "/b");
}

Test(disk, a_rotation_that_fails_drops_no_file)
{
	site.journal_bytes = 1;
	start_with_a_job();
	assert_text(confirm("/a"), "");
	pass_seconds(3);
	site_break_disk(true);
	pass_seconds(5);
	cr_assert(has_logged("cannot start a new"));
	assert_text(checkpoint_after_a_kill(), "/a");
}

Test(disk, srackd_starts_on_a_full_disk)
{
	start_with_a_job();
	srackd_kill();
	cr_assert_eq(remove(site_path("nvl72_journal")), 0);
	site_break_disk(true);
	srackd_start();
	pass_seconds(2);
	assert_text(confirm("/a"), "unwritten, alarm");
	site_break_disk(false);
	pass_seconds(2);
	assert_text(paths_in_journal(), "/a");
}

Test(disk, a_limit_is_lowered_at_once_and_written_later)
{
	start_with_a_job();
	site_break_disk(true);
	assert_text(warnings_of(send_request(LOWER)), "unwritten, alarm");
	assert_text(cell(ask("{'type':'power'}"), 1, "limit_w"), "7000");
	site_break_disk(false);
	within_seconds(3, metrics_have("nvl72_alarm{kind=\"disk\"} 0\n"));
	srackd_kill();
	srackd_start();
	pass_seconds(5);
	assert_text(cell(ask("{'type':'power'}"), 1, "limit_w"), "7000");
}
