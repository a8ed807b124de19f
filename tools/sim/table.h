/* Rows with named columns, from CSV as spreadsheets save it or from a JSON array of objects. */
#ifndef NVL72_SIM_TABLE_H
#define NVL72_SIM_TABLE_H

#include "common/base/diag.h"

#define TABLE_MAX_COLUMNS 8

struct row {
	struct origin at;
	const char
		*cells[TABLE_MAX_COLUMNS]; /* in the order of the table's columns; may be empty */
	bool decimal_comma;
};

struct table {
	const char *const
		*columns;  /* in lower case, ending with NULL; a file may have others too */
	uint32_t required; /* the first so many */
	bool (*take_row)(void *context, const struct row *row, struct diag *diag);
	void *context;
};

bool table_read(const char *path, const struct table *table, struct diag *diag);

/* A number from 0 to `most`, which may have thousands separators or a decimal comma. */
bool row_read_number(const struct row *row, uint32_t column, const char *name, double most,
		     double *value, struct diag *diag);

#endif
