/* Reading and printing amounts of power, such as the 400kW of Limit=400kW. */
#ifndef NVL72_BASE_WATTS_H
#define NVL72_BASE_WATTS_H

#include <stdbool.h>

#include "common/base/alloc.h"

#define WATTS_MAX 1e11

/* Reads digits with at most one point, and returns what follows them. */
const char *decimal_read(const char *text, double *value);

/*
 * Reads "400kW", "0.4 MW" or "400000". Returns NULL, or else the rest of a sentence that starts
 * with the text, such as "is above 100 GW".
 */
const char *watts_parse(const char *text, double *watts);

/* Whether the word is a unit of power, right or wrong, that may stand apart from its number. */
bool watts_is_unit(const char *word);

struct watts_text {
	char text[32];
};

struct watts_text watts_format(double watts);

#endif
