#include "tools/srackd/runtime/kept_file.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/file.h"
#include "tools/srackd/runtime/journal.h"
#include "tools/srackd/runtime/now.h"
#include "tools/srackd/runtime/workers.h"

#define RETRY_MS 500

struct writing {
	struct kept_file *file;
	char *text;
	struct diag diag;
};

bool kept_file_open(struct kept_file *file, const char *folder, const char *name)
{
	free(file->path);
	file->path = alloc_format("%s/%s", folder, name);
	file->outdated = file->writing = file->failing = false;
	file->write_at_ms = 0;
	return access(file->path, F_OK) == 0 || errno != ENOENT;
}

static void write_file(void *data)
{
	struct writing *writing = data;

	file_replace(writing->file->path, writing->text, writing->file->contents != NULL,
		     &writing->diag);
}

static void take_write(void *data)
{
	struct writing *writing = data;
	struct kept_file *file = writing->file;
	bool failed = writing->diag.error[0] != '\0';

	if (file->contents && failed && !file->failing)
		journal_add(event_create("disk_alarm", "%s; %s are kept in memory",
					 writing->diag.error, file->contents));
	if (file->contents && !failed && file->failing)
		journal_add(event_create("disk_alarm_over", "%s can be written again", file->path));
	file->writing = false;
	file->failing = failed;
	if (failed) {
		file->outdated = true;
		file->write_at_ms = now_ms() + RETRY_MS;
	}
	free(writing->text);
	free(writing);
	kept_file_tend(file);
}

void kept_file_tend(struct kept_file *file)
{
	if (!file->outdated || file->writing || now_ms() < file->write_at_ms)
		return;

	struct writing *writing = alloc_array(1, sizeof(*writing));

	writing->file = file;
	writing->text = file->encode();
	file->outdated = false;
	file->writing = true;
	file->write_at_ms = now_ms() + file->pause_ms;
	workers_use_disk(write_file, take_write, writing);
}

void kept_file_note_change(struct kept_file *file)
{
	file->outdated = true;
	kept_file_tend(file);
}
