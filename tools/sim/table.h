/* Reading a table with named columns: CSV as spreadsheets save it, or a JSON array of objects. */
#ifndef NVL72_SIM_TABLE_H
#define NVL72_SIM_TABLE_H

#include "common/base/diag.h"

#define TABLE_MAX_COLUMNS 8

struct row {
	struct origin at;
	/* In the order of the table's columns; a cell may be empty. */
	const char *cells[TABLE_MAX_COLUMNS];
	bool decimal_comma;
};

struct table {
	/* In lower case, ending with NULL; a file may have others too. */
	const char *const *columns;
	uint32_t required; /* a file must have the first so many columns */
	bool (*take_row)(void *context, const struct row *row, struct diag *diag);
	void *context;
};

bool table_read(const char *path, const struct table *table, struct diag *diag);

/* A number from 0 to `most`, which may have thousands separators or a decimal comma. */
bool row_read_number(const struct row *row, uint32_t column, const char *name, double most,
		     double *value, struct diag *diag);

#endif
