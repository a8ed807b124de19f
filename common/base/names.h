/* Lists of node, rack or partition names, and Slurm's hostlist notation: r[001-004],spare. */
#ifndef NVL72_BASE_NAMES_H
#define NVL72_BASE_NAMES_H

#include <stdbool.h>
#include <stdint.h>

/* Slurm's own limit on nodes. */
#define NAMES_MAX 65536

/* Of all the expressions in one file, message or command. */
#define NAMES_MAX_IN_ALL (16 * NAMES_MAX)

/* Of one name. */
#define NAMES_MAX_BYTES 255

#define NAMES_NO_LIST "is not a list of at most 65536 names, such as a,b or r[001-004]"

struct names {
	char **name;
	uint32_t count;
};

void names_add(struct names *names, const char *name);

/*
 * Counts the names of an expression without expanding it. Returns NULL, or else the rest of a
 * sentence that starts with the expression: it is malformed, or over NAMES_MAX or NAMES_MAX_BYTES.
 */
const char *names_count(const char *expression, uint32_t *count);

/*
 * Appends every name of an expression. False if names_count() refuses it, or the list would grow
 * past NAMES_MAX_IN_ALL.
 */
bool names_expand(struct names *names, const char *expression);

/* The expression for these names, in their order. The caller frees it. */
char *names_compress(char *const *name, uint32_t count);

/* A name's position in an expression, and how many names that has; without expanding it. */
bool names_locate(const char *expression, const char *name, uint32_t *position, uint32_t *count);

bool names_contain(const struct names *names, const char *name);

/* In natural order: n2 before n10. */
void names_sort(struct names *names);

void names_clear(struct names *names);

/* Finds a name's position in a list in logarithmic time. It borrows the list's strings. */
struct name_index;

struct name_index *name_index_create(const struct names *names);
void name_index_destroy(struct name_index *index);

/* The first position of the name, or -1. */
int32_t name_index_find(const struct name_index *index, const char *name);

#endif
