/* Clusters from text, and node flags from pictures. */
#ifndef NVL72_TEST_FIXTURE_H
#define NVL72_TEST_FIXTURE_H

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "common/placement/plan.h"

#define assert_contains(text, part) cr_assert(contains(text, part), "'%s' lacks '%s'", text, part)

static inline bool contains(const char *text, const char *part)
{
	return text && strstr(text, part);
}

/* Writes a file into this test's own folder, which goes when the test ends; returns its path. */
const char *write_bytes(const char *name, const char *bytes, size_t size);
const char *write_file(const char *name, const char *text);

/* What the last load said. */
extern struct diag load_diag;
extern char load_warnings[4096];

/*
 * A topology that starts with "- " is YAML. NULL on an error. The cluster lives until the next
 * load.
 */
struct cluster *load(const char *topology, const char *config);

/* Racks r1, r2, ... of `size` nodes n1, n2, ...; `config` may be followed by topology lines. */
struct cluster *racks_of(unsigned count, unsigned size, const char *config,
			 const char *block_sizes);

/*
 * A character a node, blanks between racks:
 *   .  idle      #  busy      o  busy and offered    x  down      -  not for this job
 *   R  required  p  previous  X  previous and down
 */
struct node_view view_of(const struct cluster *cluster, const char *picture);
struct node_view all_idle(const struct cluster *cluster);

/* The chosen nodes as "n[1-4]", and their number in each rack as "4 0 2". */
const char *names_of(const struct cluster *cluster, const bool *chosen);
const char *counts_of(const struct cluster *cluster, const bool *chosen);

/* A cleared array with a place for each node; it lives until the next call. */
bool *nothing_chosen(const struct cluster *cluster);

/* A seeded number below `bound`. */
uint32_t random_below(uint64_t *state, uint32_t bound);

#endif
