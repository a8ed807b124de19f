/* Reading a whole file of bounded size. */
#ifndef NVL72_FILE_H
#define NVL72_FILE_H

#include <stddef.h>

#include "common/diag.h"

/*
 * The bytes of a regular file, with a NUL after them; the caller frees them. NULL for anything
 * else, or for more than `most_mb` megabytes. Errors are reported at `at`.
 */
char *file_read(const char *path, size_t most_mb, size_t *size, struct origin at,
		struct diag *diag);

/* The path of `name` in the folder that holds `sibling`. The caller frees it. */
char *file_beside(const char *sibling, const char *name);

#endif
