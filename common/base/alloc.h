/* Allocating memory. It cannot fail: like Slurm's xmalloc(), it aborts when memory runs out. */
#ifndef NVL72_BASE_ALLOC_H
#define NVL72_BASE_ALLOC_H

#include <stddef.h>

#define ARRAY_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

/* Zeroed memory; never NULL, even for a count of zero. */
void *alloc_array(size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for one more element in an array of `count` that only this function has sized. */
void *alloc_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

char *alloc_string(const char *text) __attribute__((returns_nonnull));
char *alloc_format(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

/* Frees `*text`, and puts a copy of the value in its place. Either may be NULL. */
void alloc_replace(char **text, const char *value);

#endif
