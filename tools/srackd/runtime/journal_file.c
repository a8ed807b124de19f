#include "tools/srackd/runtime/journal_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/base/file.h"
#include "tools/srackd/runtime/log.h"

#define FILE_NAME "nvl72_journal"
#define APPENDING (O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC)

/* False only for a later format, which this release must neither misread nor add to. */
static bool replay(const char *path, void (*take)(json_object *event), bool *torn,
		   struct diag *diag)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size = 0, damaged = 0;
	uint32_t version = JOURNAL_VERSION;

	*torn = false;
	for (ssize_t length;
	     file && version <= JOURNAL_VERSION && (length = getline(&line, &size, file)) > 0;) {
		json_object *event = json_tokener_parse(line);
		bool is_header = true, is_event = true;
		uint32_t stated = json_read_u32(event, "nvl72_journal", &is_header);

		json_read_string(event, "event", &is_event);
		*torn = line[length - 1] != '\n';
		if (is_header)
			version = stated;
		damaged += !is_header && !is_event;
		if (is_event)
			take(event);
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

/* The descriptor stays open, and the lock held, until the journal is closed. */
static bool lock_folder(struct journal_file *file, struct diag *diag)
{
	char *path = alloc_format("%s.lock", file->path);
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	bool ok =
		fd >= 0 || diag_fail(diag, "cannot write %s: %s; srackd runs as SlurmUser or root",
				     path, strerror(errno));

	file->lock_fd = fd;
	if (ok && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
		log_line("waiting for another srackd to let go of %s", path);
		flock(fd, LOCK_EX);
	}
	free(path);
	return ok;
}

static void add_header(struct evbuffer *text)
{
	evbuffer_add_printf(text, "{\"nvl72_journal\":%d}\n", JOURNAL_VERSION);
}

bool journal_file_open(struct journal_file *file, const char *folder,
		       void (*take)(json_object *event), struct evbuffer *text, struct diag *diag)
{
	bool torn = false;

	*file = (struct journal_file){.path = alloc_format("%s/" FILE_NAME, folder), .fd = -1};
	file->old_path = alloc_format("%s.old", file->path);
	if (!lock_folder(file, diag) || !replay(file->old_path, take, &torn, diag) ||
	    !replay(file->path, take, &torn, diag))
		return false;
	file->fd = open(file->path, APPENDING, 0600);
	if (file->fd < 0)
		return diag_fail(diag, "cannot write %s: %s", file->path, strerror(errno));
	file->size = lseek(file->fd, 0, SEEK_END);
	if (file->size == 0)
		add_header(text);
	else if (torn)
		evbuffer_add(text, "\n", 1);
	return true;
}

void journal_file_close(struct journal_file *file)
{
	close(file->fd);
	close(file->lock_fd);
	free(file->path);
	free(file->old_path);
}

static int write_text(int fd, struct evbuffer *text, off_t *size)
{
	while (evbuffer_get_length(text)) {
		int wrote = evbuffer_write(text, fd);

		if (wrote == 0)
			return ENOSPC;
		if (wrote > 0)
			*size += wrote;
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

int journal_file_append(struct journal_file *file, struct evbuffer *text)
{
	return write_text(file->fd, text, &file->size);
}

static int fill_new_file(int fd, struct evbuffer *text, off_t *size)
{
	struct evbuffer *whole = evbuffer_new();

	add_header(whole);
	evbuffer_add_buffer(whole, text);

	int error = write_text(fd, whole, size);

	evbuffer_free(whole);
	if (!error && fdatasync(fd) != 0)
		return errno;
	return error;
}

/* A journal that someone has removed is simply replaced. */
static int move_into_place(const struct journal_file *file, const char *new_path)
{
	if (rename(file->path, file->old_path) != 0 && errno != ENOENT)
		return errno;
	return rename(new_path, file->path) == 0 ? 0 : errno;
}

int journal_file_rotate(struct journal_file *file, struct evbuffer *text)
{
	char *new_path = alloc_format("%s" FILE_NEW_SUFFIX, file->path);
	int fd = open(new_path, APPENDING | O_TRUNC, 0600);
	off_t size = 0;
	int error = fd < 0 ? errno : fill_new_file(fd, text, &size);

	if (!error)
		error = move_into_place(file, new_path);
	if (!error) {
		fdatasync(file->fd);
		close(file->fd);
		file->fd = fd;
		file->size = size;
	} else if (fd >= 0) {
		close(fd);
		unlink(new_path);
	}
	free(new_path);
	return error;
}
