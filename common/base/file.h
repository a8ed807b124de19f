/* Reading and writing whole files of bounded size. */
#ifndef NVL72_BASE_FILE_H
#define NVL72_BASE_FILE_H

#include <stddef.h>

#include "common/base/diag.h"

/*
 * The bytes of a regular file, with a NUL after them; the caller frees them. NULL for anything
 * else, or for more than `most_mb` megabytes. Errors are reported at `at`.
 */
char *file_read(const char *path, size_t most_mb, size_t *size, struct origin at,
		struct diag *diag);

/*
 * The same for a text file. UTF-16 becomes ASCII, a no-break space becomes a blank, and a
 * byte-order mark is dropped; `*has_mark` says whether there was one.
 */
char *file_read_text(const char *path, size_t most_mb, bool *has_mark, struct origin at,
		     struct diag *diag);

#define FILE_NEW_SUFFIX ".new"

/*
 * Writes the text beside the file, then renames it, so that a reader finds the old text or the new.
 * A durable one survives a loss of power too.
 */
bool file_replace(const char *path, const char *text, bool durable, struct diag *diag);

/* The path of `name` in the folder that holds `sibling`. The caller frees it. */
char *file_beside(const char *sibling, const char *name);

#endif
