#include "common/base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory)
{
	if (!memory)
		abort();
	return memory;
}

void *alloc_array(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size));
}

void *alloc_grow(void *array, size_t count, size_t size)
{
	/* The capacity is the count rounded up to a power of two, so it needs no storing. */
	if ((count & (count - 1)) == 0)
		array = checked(reallocarray(array, count ? 2 * count : 1, size));
	memset((char *)array + count * size, 0, size);
	return array;
}

char *alloc_string(const char *text)
{
	return checked(strdup(text));
}

void alloc_replace(char **text, const char *value)
{
	if (*text && value && strcmp(*text, value) == 0)
		return;
	free(*text);
	*text = value ? alloc_string(value) : NULL;
}

char *alloc_format(const char *format, ...)
{
	char *text = NULL;
	va_list args;

	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		abort();
	return checked(text);
}
