#include "common/base/diag.h"

#include <stdarg.h>
#include <stdio.h>

void diag_make_printable(char *text)
{
	for (unsigned char *c = (unsigned char *)text; *c; c++) {
		bool utf8_c1 = c[0] == 0xc2 && c[1] >= 0x80 && c[1] <= 0x9f;

		if (utf8_c1)
			c[1] = '?';
		if (utf8_c1 || *c < 0x20 || *c == 0x7f)
			*c = '?';
	}
}

PRINTF_LIKE(4, 0)
static void compose(char *text, size_t size, struct origin at, const char *format, va_list args)
{
	int used = 0;

	if (at.file && at.line)
		used = snprintf(text, size, "%.400s:%u: ", at.file, at.line);
	else if (at.file)
		used = snprintf(text, size, "%.400s: ", at.file);
	vsnprintf(text + used, size - (size_t)used, format, args);
	diag_make_printable(text);
}

bool diag_fail(struct diag *diag, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	compose(diag->error, sizeof(diag->error), NOWHERE, format, args);
	va_end(args);
	return false;
}

bool diag_fail_at(struct diag *diag, struct origin at, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	compose(diag->error, sizeof(diag->error), at, format, args);
	va_end(args);
	return false;
}

PRINTF_LIKE(3, 0)
static void warn(struct diag *diag, struct origin at, const char *format, va_list args)
{
	char text[sizeof(diag->error)];

	if (!diag->warn)
		return;
	compose(text, sizeof(text), at, format, args);
	diag->warn(diag->context, text);
}

void diag_warn(struct diag *diag, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	warn(diag, NOWHERE, format, args);
	va_end(args);
}

void diag_warn_at(struct diag *diag, struct origin at, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	warn(diag, at, format, args);
	va_end(args);
}
