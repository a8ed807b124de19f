/* srackd's log: standard error, a line at a time, with others' text made harmless. */
#ifndef NVL72_SRACKD_RUNTIME_LOG_H
#define NVL72_SRACKD_RUNTIME_LOG_H

#include "common/base/alloc.h"

void log_line(const char *format, ...) PRINTF_LIKE(1, 2);

/* For what a stranger can cause: at most a few lines a second. On the main thread only. */
void log_sparingly(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
