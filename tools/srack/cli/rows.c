#include "tools/srack/cli/rows.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "common/base/number.h"
#include "tools/srack/cli/command.h"

struct numbered_row {
	json_object *row;
	size_t number;
};

/* Rows that the table's order takes for equal stay as they came. */
static int compare_rows(const void *left, const void *right, void *table)
{
	const struct numbered_row *a = left, *b = right;
	int order = ((const struct table *)table)->order(a->row, b->row);

	return order ? order : compare_u64(a->number, b->number);
}

static void sort_rows(json_object *rows, const struct table *table)
{
	size_t count = json_object_array_length(rows);
	struct numbered_row *sorted = alloc_array(count, sizeof(*sorted));

	for (size_t i = 0; i < count; i++)
		sorted[i] = (struct numbered_row){
			json_object_get(json_object_array_get_idx(rows, i)), i};
	qsort_r(sorted, count, sizeof(*sorted), compare_rows, (void *)table);
	for (size_t i = 0; i < count; i++)
		json_object_array_put_idx(rows, i, sorted[i].row);
	free(sorted);
}

int rows_list(json_object *request, bool json, const struct table *table)
{
	json_object *rows = daemon_ask(request);

	if (!rows)
		return EXIT_FAILURE;
	if (table->order)
		sort_rows(rows, table);
	if (json && table->key) {
		json_object *root = json_object_new_object();

		json_object_object_add(root, table->key, json_object_get(rows));
		command_print_json(root);
	} else if (json) {
		command_print_json(json_object_get(json_object_array_get_idx(rows, 0)));
	} else {
		fputs(table->heading, stdout);
		for (size_t i = 0; i < json_object_array_length(rows); i++)
			table->print_row(json_object_array_get_idx(rows, i));
	}
	json_object_put(rows);
	return EXIT_SUCCESS;
}

double row_real(json_object *row, const char *key)
{
	return json_object_get_double(json_object_object_get(row, key));
}

struct time_text row_time(json_object *row, const char *key)
{
	time_t time = row_number(row, key) / 1000;
	struct time_text stamp = {""};
	struct tm parts;

	if (localtime_r(&time, &parts))
		strftime(stamp.text, sizeof(stamp.text), "%FT%T", &parts);
	return stamp;
}
