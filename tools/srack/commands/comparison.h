/* Printing the results of 'srack simulate', a policy a row: as a table, JSON or an SVG plot. */
#ifndef NVL72_SRACK_COMMANDS_COMPARISON_H
#define NVL72_SRACK_COMMANDS_COMPARISON_H

#include <stdio.h>

#include "tools/sim/simulate.h"

struct comparison {
	const struct scenario *scenario;
	const struct policy *policies[POLICY_COUNT];
	struct result results[POLICY_COUNT];
	uint32_t count;
};

void comparison_print(const struct comparison *comparison);
void comparison_print_json(const struct comparison *comparison);
void comparison_draw(const struct comparison *comparison, FILE *svg);

#endif
