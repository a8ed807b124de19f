#include "tools/sim/table.h"

#include <csv.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/file.h"
#include "common/base/json.h"

#define MAX_FILE_MB 64
#define MAX_TITLE_LINES 20
#define MAX_TITLE_BYTES 4096
#define MAX_FIELDS 1024

struct reading {
	const struct table *table;
	struct row row;
	struct diag *diag;
	bool failed;

	/* Of a CSV file: */
	struct names fields;
	uint32_t heading_count; /* 0 until the heading has been read */
	int32_t places[TABLE_MAX_COLUMNS];
};

/* "Num GPU" is num_gpu. */
static bool is_heading(const char *text, const char *column)
{
	for (; *text && *column; text++, column++) {
		if (tolower((unsigned char)*text) != *column &&
		    !(*column == '_' && strchr(" -", *text)))
			return false;
	}
	return !*text && !*column;
}

static bool names_a_column(const struct reading *reading)
{
	for (uint32_t c = 0; c < reading->table->required; c++) {
		for (uint32_t f = 0; f < reading->fields.count; f++) {
			if (is_heading(reading->fields.name[f], reading->table->columns[c]))
				return true;
		}
	}
	return false;
}

/* Titles above the heading, empty rows, and a sum below the table. */
static bool is_decoration(const struct reading *reading)
{
	const struct names *fields = &reading->fields;
	uint32_t first = 0;

	while (first < fields->count && !*fields->name[first])
		first++;
	if (first == fields->count)
		return true;
	if (!reading->heading_count)
		return reading->row.at.line <= MAX_TITLE_LINES && !names_a_column(reading);
	return is_heading(fields->name[first], "total") || is_heading(fields->name[first], "sum");
}

static bool take_heading(struct reading *reading)
{
	const struct table *table = reading->table;

	reading->heading_count = reading->fields.count;
	for (uint32_t c = 0; table->columns[c]; c++) {
		reading->places[c] = -1;
		for (uint32_t f = 0; f < reading->fields.count; f++) {
			if (!is_heading(reading->fields.name[f], table->columns[c]))
				continue;
			if (reading->places[c] >= 0)
				return diag_fail_at(reading->diag, reading->row.at,
						    "two columns are named %s", table->columns[c]);
			reading->places[c] = (int32_t)f;
		}
		if (reading->places[c] < 0 && c < table->required)
			return diag_fail_at(reading->diag, reading->row.at,
					    "the heading has no column named %s",
					    table->columns[c]);
	}
	return true;
}

static bool take_fields(struct reading *reading)
{
	const struct names *fields = &reading->fields;

	for (uint32_t f = reading->heading_count; f < fields->count; f++) {
		if (*fields->name[f])
			return diag_fail_at(
				reading->diag, reading->row.at,
				"the row has more cells than the heading; is a comma in a "
				"number not quoted?");
	}
	for (uint32_t c = 0; reading->table->columns[c]; c++) {
		uint32_t place = (uint32_t)reading->places[c];

		reading->row.cells[c] = place < fields->count ? fields->name[place] : "";
	}
	return reading->table->take_row(reading->table->context, &reading->row, reading->diag);
}

static void end_field(void *text, size_t size, void *context)
{
	struct reading *reading = context;
	char *start = text ? text : "";

	for (; size && start[size - 1] == ' '; size--)
		start[size - 1] = '\0';
	if (reading->fields.count < MAX_FIELDS)
		names_add(&reading->fields, start + strspn(start, " "));
}

static void end_row(int last, void *context)
{
	struct reading *reading = context;

	(void)last;
	if (!reading->failed && !is_decoration(reading)) {
		if (reading->heading_count)
			reading->failed = !take_fields(reading);
		else
			reading->failed = !take_heading(reading);
	}
	names_clear(&reading->fields);
}

/*
 * The separator that the heading has most of. The heading is the last of the first few lines to
 * name the column.
 */
static char find_separator(const char *text, const char *column)
{
	const char *line = text;
	size_t counts[3] = {0}, best = 0;

	for (const char *c = text; *c && c < text + MAX_TITLE_BYTES; c++) {
		char word[32];

		snprintf(word, sizeof(word), "%.*s", (int)strlen(column), c);
		if (is_heading(word, column))
			line = c;
	}
	while (line > text && !strchr("\r\n", line[-1]))
		line--;
	for (const char *c = line; *c && *c != '\r' && *c != '\n'; c++) {
		for (size_t i = 0; i < ARRAY_COUNT(counts); i++) {
			counts[i] += *c == ",;\t"[i];
			if (counts[i] > counts[best])
				best = i;
		}
	}
	return ",;\t"[best];
}

static int is_blank(unsigned char c)
{
	return c == ' ';
}

/* It is fed a line at a time, so that an error can name its line. */
static bool read_csv(struct reading *reading, const char *text)
{
	struct csv_parser parser;
	char separator = find_separator(text, reading->table->columns[0]);

	csv_init(&parser, CSV_APPEND_NULL | CSV_STRICT | CSV_STRICT_FINI);
	csv_set_delim(&parser, (unsigned char)separator);
	csv_set_space_func(&parser, is_blank);
	reading->row.decimal_comma = separator == ';';
	for (size_t size; *text && !reading->failed && !csv_error(&parser); text += size) {
		size = strcspn(text, "\r\n");
		size += text[size] == '\r';
		size += text[size] == '\n';
		reading->row.at.line++;
		csv_parse(&parser, text, size, end_field, end_row, reading);
	}

	bool whole = reading->failed ||
		     (!csv_error(&parser) && csv_fini(&parser, end_field, end_row, reading) == 0);

	csv_free(&parser);
	names_clear(&reading->fields);
	if (!whole)
		return diag_fail_at(reading->diag, reading->row.at,
				    "a quote is stray, or not closed");
	if (!reading->heading_count)
		return diag_fail_at(reading->diag, (struct origin){reading->row.at.file, 0},
				    "no heading names the column %s", reading->table->columns[0]);
	return !reading->failed;
}

/* In the object, or in one of its members. */
static const char *find_member(json_object *object, const char *column)
{
	for (int depth = 0; depth < 2 && json_object_is_type(object, json_type_object); depth++) {
		json_object *inner = NULL;

		json_object_object_foreach(object, key, value)
		{
			if (json_object_is_type(value, json_type_object))
				inner = value;
			else if (value && is_heading(key, column))
				return json_object_get_string(value);
		}
		object = inner;
	}
	return "";
}

static bool read_json(struct reading *reading, const char *text)
{
	json_tokener *tokener = json_tokener_new();
	json_object *rows = json_tokener_parse_ex(tokener, text, (int)strlen(text) + 1);
	size_t end = json_tokener_get_parse_end(tokener);
	/* Of a text that ends inside a comment, json-c returns the value before that. */
	bool is_array = json_object_is_type(rows, json_type_array);
	bool ok = is_array && (end >= strlen(text) || !text[end + strspn(text + end, " \t\r\n")]);

	if (!ok) {
		const char *problem = "more follows it";

		if (!rows)
			problem = json_tokener_error_desc(json_tokener_get_error(tokener));
		else if (!is_array)
			problem = "it is not closed";
		reading->row.at.line = 1;
		for (size_t i = 0; i < end && text[i]; i++)
			reading->row.at.line += text[i] == '\n';
		diag_fail_at(reading->diag, reading->row.at, "this is not one JSON array: %s",
			     problem);
	}
	for (size_t i = 0; ok && i < json_object_array_length(rows); i++) {
		struct row row = {0};
		struct diag inner = {0};

		for (uint32_t c = 0; reading->table->columns[c]; c++)
			row.cells[c] = find_member(json_object_array_get_idx(rows, i),
						   reading->table->columns[c]);
		ok = reading->table->take_row(reading->table->context, &row, &inner);
		if (!ok)
			diag_fail_at(reading->diag, reading->row.at, "entry %zu: %s", i + 1,
				     inner.error);
	}
	json_object_put(rows);
	json_tokener_free(tokener);
	return ok;
}

bool table_read(const char *path, const struct table *table, struct diag *diag)
{
	struct reading reading = {.table = table, .row.at.file = path, .diag = diag};
	char *text = file_read_text(path, MAX_FILE_MB, &(bool){false}, NOWHERE, diag);

	if (!text)
		return false;

	bool is_json = text[strspn(text, " \t\r\n")] == '[';
	bool ok = is_json ? read_json(&reading, text) : read_csv(&reading, text);

	free(text);
	return ok;
}

/* Whether every mark is followed by just three digits, and the first follows one to three. */
static bool groups_thousands(const char *text, char mark)
{
	size_t first = strspn(text, "0123456789");

	if (first < 1 || first > 3 || text[0] == '0' || text[first] != mark)
		return false;
	for (text += first; *text == mark; text += 4) {
		if (strspn(text + 1, "0123456789") != 3)
			return false;
	}
	return true;
}

bool row_read_number(const struct row *row, uint32_t column, const char *name, double most,
		     double *value, struct diag *diag)
{
	const char *text = row->cells[column];
	const char *marks = row->decimal_comma ? " '." : " ',";
	char plain[64] = "", *end = plain, mark = '\0';

	for (; *marks; marks++) {
		if (groups_thousands(text, *marks))
			mark = *marks;
	}
	if (mark == '.' && !strchr(text, ',') && strchr(text, '.') == strrchr(text, '.'))
		return diag_fail_at(
			diag, row->at,
			"in a file with semicolons, the point of %s '%.40s' may mark thousands or "
			"decimals; save it without thousands separators, and with a decimal comma",
			name, text);
	for (const char *c = text; *c && strlen(text) < sizeof(plain); c++) {
		if (*c == mark)
			continue;
		if (*c == ',')
			*end++ = '.';
		else
			*end++ = *c;
	}
	*value = strtod(plain, &end);
	if (*plain && !*end && !plain[strspn(plain, "0123456789.eE+-")] && *value >= 0 &&
	    *value <= most)
		return true;
	return diag_fail_at(diag, row->at, "%s '%.40s' is not a number from 0 to %.0f", name, text,
			    most);
}
