/*
 * A file in StateSaveLocation that mirrors something in srackd's memory. Another thread replaces it
 * whole, and a write that fails is tried again.
 */
#ifndef NVL72_SRACKD_RUNTIME_KEPT_FILE_H
#define NVL72_SRACKD_RUNTIME_KEPT_FILE_H

#include <stdbool.h>
#include <stdint.h>

struct kept_file {
	/* Its owner sets these: */
	char *(*encode)(void); /* returns the text, which is then freed */
	const char *
		contents; /* for the alarm, such as "the limits". NULL: not durable, and no alarm */
	int64_t pause_ms; /* between two writes */

	char *path;
	bool outdated; /* it lacks a change that no write under way has either */
	bool writing;
	bool failing;
	int64_t write_at_ms;
};

/* Returns whether there is such a file. */
bool kept_file_open(struct kept_file *file, const char *folder, const char *name);

void kept_file_note_change(struct kept_file *file);

/* Call it often; it starts a write that had to wait. */
void kept_file_tend(struct kept_file *file);

#endif
