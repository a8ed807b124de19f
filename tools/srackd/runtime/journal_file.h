/*
 * The journal's files on the disk. These calls block. They touch only their arguments, so they may
 * run on any thread, one at a time.
 */
#ifndef NVL72_SRACKD_RUNTIME_JOURNAL_FILE_H
#define NVL72_SRACKD_RUNTIME_JOURNAL_FILE_H

#include <event2/buffer.h>
#include <sys/types.h>

#include "common/base/diag.h"
#include "common/base/json.h"

#define JOURNAL_VERSION 1

struct journal_file {
	char *path;
	char *old_path;
	int fd;
	int lock_fd;
	off_t size;
};

/*
 * Waits for any other srackd to let go of the folder's journal, then hands each event in it over to
 * `take`. Whatever must be written before the next event is added to `text`.
 */
bool journal_file_open(struct journal_file *file, const char *folder,
		       void (*take)(json_object *event), struct evbuffer *text, struct diag *diag);
void journal_file_close(struct journal_file *file);

/* Returns 0 or an errno. What could not be written stays in `text`, maybe from mid-line on. */
int journal_file_append(struct journal_file *file, struct evbuffer *text);

/*
 * Makes the file the old one, and starts a new one with `text`. The old one before it is dropped
 * only once that text is on the disk. Returns 0 or an errno.
 */
int journal_file_rotate(struct journal_file *file, struct evbuffer *text);

#endif
