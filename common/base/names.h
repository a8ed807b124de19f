/* Lists of node, rack or partition names, and Slurm's hostlist notation: r[001-004],spare. */
#ifndef NVL72_BASE_NAMES_H
#define NVL72_BASE_NAMES_H

#include <stdbool.h>
#include <stdint.h>

/* Slurm's own limit on nodes. */
#define NAMES_MAX 65536

struct names {
	char **name;
	uint32_t count;
};

void names_add(struct names *names, const char *name);

/* Appends every name of an expression. False if it is malformed or has over NAMES_MAX names. */
bool names_expand(struct names *names, const char *expression);

/* The expression for these names, in their order. The caller frees it. */
char *names_compress(char *const *name, uint32_t count);

/* A name's position in an expression, and how many names that has; without expanding it. */
bool names_locate(const char *expression, const char *name, uint32_t *position, uint32_t *count);

bool names_contain(const struct names *names, const char *name);
void names_clear(struct names *names);

/* Finds a name's position in a list in logarithmic time. It borrows the list's strings. */
struct name_index;

struct name_index *name_index_create(const struct names *names);
void name_index_destroy(struct name_index *index);

/* The first position of the name, or -1. */
int32_t name_index_find(const struct name_index *index, const char *name);

#endif
