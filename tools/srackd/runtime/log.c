#include "tools/srackd/runtime/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/base/clock.h"
#include "common/base/diag.h"

#define SPARING_LINES_A_SECOND 5

PRINTF_LIKE(1, 0)
static void write_line(const char *format, va_list args)
{
	char text[1024], stamp[sizeof("2000-01-01T00:00:00")];
	int64_t at_ms = wall_ms();
	time_t now = at_ms / 1000;
	struct tm parts;

	vsnprintf(text, sizeof(text), format, args);
	diag_make_printable(text);
	strftime(stamp, sizeof(stamp), "%FT%T", localtime_r(&now, &parts));
	fprintf(stderr, "[%s.%03d] %s\n", stamp, (int)(at_ms % 1000), text);
}

void log_line(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_line(format, args);
	va_end(args);
}

void log_sparingly(const char *format, ...)
{
	static int64_t second;
	static int lines;
	va_list args;

	if (monotonic_ms() / 1000 != second)
		lines = 0;
	second = monotonic_ms() / 1000;
	if (lines >= SPARING_LINES_A_SECOND)
		return;
	lines++;
	va_start(args, format);
	write_line(format, args);
	va_end(args);
}
