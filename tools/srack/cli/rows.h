/* Printing the rows of srackd's answers, as a table or as JSON. */
#ifndef NVL72_SRACK_CLI_ROWS_H
#define NVL72_SRACK_CLI_ROWS_H

#include "tools/srack/cli/daemon.h"

struct table {
	const char *key; /* for the rows in JSON; NULL if there is a single row */
	const char *heading;
	void (*print_row)(json_object *row);
	int (*order)(json_object *left, json_object *right); /* as strcmp(); may be NULL */
};

/* Asks srackd, releasing the request, and prints its answer. Returns the exit status. */
int rows_list(json_object *request, bool json, const struct table *table);

double row_real(json_object *row, const char *key);

struct time_text {
	char text[sizeof("2000-01-01T00:00:00")];
};

/* In local time, as Slurm writes it. */
struct time_text row_time(json_object *row, const char *key);

#endif
