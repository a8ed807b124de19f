#include "tools/srackd/runtime/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "tools/srackd/runtime/log.h"
#include "tools/srackd/runtime/now.h"
#include "tools/srackd/runtime/workers.h"

#define FILE_NAME "nvl72_journal"

static struct {
	char *path;
	char *old_path;
	int fd;
	int lock_fd;
	off_t size;
	off_t full_bytes;
	bool torn; /* the file does not end in a newline */
	bool unsynced;
	bool syncing;
	struct ledger ledger;
	json_object *recent[JOURNAL_RECENT_EVENTS];
	uint64_t recent_count;
} journal = {.fd = -1};

/* Every job's first start, its energy and its end are in the file, but would drown the rest. */
static bool is_routine(json_object *event)
{
	bool ok = true;
	const char *kind = json_read_string(event, "event", &ok);

	return strcmp(kind, EVENT_CARRY) == 0 || strcmp(kind, EVENT_ENERGY) == 0 ||
	       (strcmp(kind, EVENT_RUN_START) == 0 && json_read_u32(event, "run", &ok) == 0) ||
	       (strcmp(kind, EVENT_RUN_END) == 0 &&
		strcmp(json_read_string(event, "cause", &ok), END_FINISHED) == 0);
}

/* Takes over the event. */
static void absorb(json_object *event)
{
	ledger_apply(&journal.ledger, event);
	if (is_routine(event)) {
		json_object_put(event);
		return;
	}

	json_object **place = &journal.recent[journal.recent_count++ % JOURNAL_RECENT_EVENTS];

	json_object_put(*place);
	*place = event;
}

/* False only for a later format, which this release must neither misread nor add to. */
static bool replay(const char *path, struct diag *diag)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size = 0, damaged = 0;
	uint32_t version = JOURNAL_VERSION;

	journal.torn = false;
	for (ssize_t length;
	     file && version <= JOURNAL_VERSION && (length = getline(&line, &size, file)) > 0;) {
		json_object *event = json_tokener_parse(line);
		bool is_header = true, is_event = true;
		uint32_t stated = json_read_u32(event, "nvl72_journal", &is_header);

		json_read_string(event, "event", &is_event);
		journal.torn = line[length - 1] != '\n';
		if (is_header)
			version = stated;
		damaged += !is_header && !is_event;
		if (is_event)
			absorb(event);
		else
			json_object_put(event);
	}
	free(line);
	if (file)
		fclose(file);
	if (damaged)
		log_line("%s: skipped %zu damaged lines", path, damaged);
	return version <= JOURNAL_VERSION ||
	       diag_fail_at(diag, (struct origin){path, 0},
			    "it has format version %u, and this release "
			    "reads %d; move it away to start a new one",
			    version, JOURNAL_VERSION);
}

static void append(const char *text)
{
	char *line = alloc_format("%s%s\n", journal.torn ? "\n" : "", text);
	ssize_t wrote = write(journal.fd, line, strlen(line));

	if (wrote != (ssize_t)strlen(line))
		log_sparingly("cannot write %s: %s", journal.path,
			      strerror(wrote < 0 ? errno : ENOSPC));
	if (wrote > 0) {
		journal.size += wrote;
		journal.torn = line[wrote - 1] != '\n';
		journal.unsynced = true;
	}
	free(line);
}

static bool open_file(struct diag *diag)
{
	int fd = open(journal.path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

	if (fd < 0)
		return diag_fail(diag, "cannot write %s: %s", journal.path, strerror(errno));
	if (journal.fd >= 0)
		close(journal.fd);
	journal.fd = fd;
	journal.size = lseek(fd, 0, SEEK_END);
	if (journal.size == 0) {
		char *header = alloc_format("{\"nvl72_journal\":%d}", JOURNAL_VERSION);

		journal.torn = false;
		append(header);
		free(header);
	}
	return true;
}

/* The descriptor stays open, and the lock held, until the journal is closed. */
static bool lock_folder(struct diag *diag)
{
	char *path = alloc_format("%s.lock", journal.path);
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	bool ok =
		fd >= 0 || diag_fail(diag, "cannot write %s: %s; srackd runs as SlurmUser or root",
				     path, strerror(errno));

	journal.lock_fd = fd;
	if (ok && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
		log_line("waiting for another srackd to let go of %s", path);
		flock(fd, LOCK_EX);
	}
	free(path);
	return ok;
}

bool journal_open(const char *folder, off_t full_bytes, struct diag *diag)
{
	journal.full_bytes = full_bytes;
	journal.path = alloc_format("%s/" FILE_NAME, folder);
	journal.old_path = alloc_format("%s.old", journal.path);
	return lock_folder(diag) && replay(journal.old_path, diag) && replay(journal.path, diag) &&
	       open_file(diag);
}

void journal_close(void)
{
	close(journal.fd);
	close(journal.lock_fd);
	free(journal.path);
	free(journal.old_path);
	ledger_clear(&journal.ledger);
	for (uint32_t i = 0; i < JOURNAL_RECENT_EVENTS; i++)
		json_object_put(journal.recent[i]);
	memset(&journal, 0, sizeof(journal));
	journal.fd = -1;
}

json_object *event_create(const char *kind, const char *format, ...)
{
	json_object *event = json_object_new_object();
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	json_put_int(event, "time_ms", now_wall_ms());
	json_put_string(event, "event", kind);
	json_put_string(event, "text", text);
	return event;
}

void journal_add(json_object *event)
{
	bool ok = true;

	append(json_object_to_json_string_ext(event, JSON_C_TO_STRING_PLAIN |
							     JSON_C_TO_STRING_NOSLASHESCAPE));
	if (!is_routine(event))
		log_line("%s: %s", json_read_string(event, "event", &ok),
			 json_read_string(event, "text", &ok));
	absorb(event);
}

/* The file before the last is dropped, so what unfinished jobs need from it is written again. */
static void start_new_file(void)
{
	struct diag diag = {0};

	if (rename(journal.path, journal.old_path) != 0 || !open_file(&diag)) {
		log_sparingly("cannot start a new %s: %s", journal.path, strerror(errno));
		return;
	}
	for (uint32_t i = 0; i < journal.ledger.count; i++) {
		const struct ledger_job *job = journal.ledger.jobs[i];

		if (job->finished || !job->checkpoint)
			continue;

		json_object *event = event_create(EVENT_CARRY, "job %u has a checkpoint", job->id);

		json_put_int(event, "job_id", job->id);
		json_put_string(event, "path", job->checkpoint);
		json_put_int(event, "checkpoint_ms", job->checkpoint_ms);
		json_put_int(event, "cost_ms", job->cost_ms);
		journal_add(event);
	}
}

static void sync_file(void *unused)
{
	(void)unused;
	fdatasync(journal.fd);
}

static void synced(void *unused)
{
	(void)unused;
	journal.syncing = false;
}

void journal_tend(void)
{
	if (journal.syncing)
		return;
	if (journal.size >= journal.full_bytes)
		start_new_file();
	if (journal.unsynced) {
		journal.syncing = workers_spawn(sync_file, synced, NULL);
		journal.unsynced = !journal.syncing;
	}
}

const struct ledger *journal_ledger(void)
{
	return &journal.ledger;
}

json_object *journal_recent(uint32_t age)
{
	if (age >= journal.recent_count || age >= JOURNAL_RECENT_EVENTS)
		return NULL;
	return journal.recent[(journal.recent_count - 1 - age) % JOURNAL_RECENT_EVENTS];
}
