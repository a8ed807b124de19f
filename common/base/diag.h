/*
 * Error and warning messages. A function that can fail takes a diag, and leaves in it the one error
 * that stopped the work. Warnings go to the diag's callback, and stop nothing.
 */
#ifndef NVL72_BASE_DIAG_H
#define NVL72_BASE_DIAG_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/alloc.h"

/* Where something was written. Line 0 means the file as a whole; no file means nowhere. */
struct origin {
	const char *file;
	uint32_t line;
};

#define NOWHERE ((struct origin){0})

struct diag {
	void (*warn)(void *context, const char *text); /* may be NULL */
	void *context;
	char error[1024];
};

/*
 * Both set diag->error, the second to "file:line: text". They return false, so that a caller can
 * return it.
 */
bool diag_fail(struct diag *diag, const char *format, ...) PRINTF_LIKE(2, 3);
bool diag_fail_at(struct diag *diag, struct origin at, const char *format, ...) PRINTF_LIKE(3, 4);

/* Both pass the text to diag->warn. */
void diag_warn(struct diag *diag, const char *format, ...) PRINTF_LIKE(2, 3);
void diag_warn_at(struct diag *diag, struct origin at, const char *format, ...) PRINTF_LIKE(3, 4);

/* Turns control characters into '?', so that quoted input cannot steer a terminal or a log. */
void diag_make_printable(char *text);

#endif
