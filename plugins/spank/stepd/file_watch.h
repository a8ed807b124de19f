/* Noticing the checkpoints that a program saves by itself, for --checkpoint-watch. */
#ifndef NVL72_SPANK_STEPD_FILE_WATCH_H
#define NVL72_SPANK_STEPD_FILE_WATCH_H

#include <stdbool.h>
#include <stdint.h>

struct watched_file {
	char *path; /* NULL: none */
	int64_t changed_ns;
	int64_t size;
};

struct file_watch {
	char *pattern;
	bool has_looked;
	int64_t known_ns;	       /* no file that is this old is news */
	struct watched_file candidate; /* the newest at the last look */
};

/* A relative pattern starts in the folder. */
struct file_watch file_watch_create(const char *pattern, const char *folder);

/*
 * The path of a file that is new since the first look, and has not changed since the last; or NULL.
 * The caller frees it. The user chooses the pattern, so call it through owner_call().
 */
char *file_watch_look(struct file_watch *watch);

#endif
