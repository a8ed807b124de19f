#include "common/config/conffile.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/file.h"
#include "common/base/watts.h"

#define MAX_FILE_MB 16
#define MAX_INCLUDE_DEPTH 8
#define MAX_FILES 1024

struct reader {
	struct conffile *file;
	const char *cluster_name;
	struct diag *diag;
	unsigned depth;
	size_t bytes; /* of all the files so far */
};

/* A position in one file's text. */
struct cursor {
	const char *next;
	struct origin at;
};

/* Makes every line end in LF and every blank a space, in place. */
static void normalise_blanks(char *text)
{
	char *out = text;

	for (const char *in = text; *in; in++) {
		in += in[0] == '\r' && in[1] == '\n';
		if (*in == '\t' || *in == '\f' || *in == '\v')
			*out++ = ' ';
		else if (*in == '\r')
			*out++ = '\n';
		else
			*out++ = *in;
	}
	*out = '\0';
}

/* Steps over a backslash that ends its line; a comment may follow it after a blank. */
static bool skip_continuation(struct cursor *cursor)
{
	if (cursor->next[0] != '\\' || cursor->next[1] == '#')
		return false;

	const char *end = cursor->next + 1 + strspn(cursor->next + 1, " ");

	if (*end == '#')
		end += strcspn(end, "\n");
	if (*end && *end != '\n')
		return false;
	cursor->next = *end ? end + 1 : end;
	cursor->at.line++;
	return true;
}

/* The next character of the logical line, or NUL at its end. */
static char peek(struct cursor *cursor)
{
	while (skip_continuation(cursor))
		;
	if (*cursor->next == '#')
		cursor->next += strcspn(cursor->next, "\n");
	if (*cursor->next == '\n')
		return '\0';
	return *cursor->next;
}

static char skip_spaces(struct cursor *cursor)
{
	while (peek(cursor) == ' ')
		cursor->next++;
	return peek(cursor);
}

/* The text up to one of `stops` or the end of the line. */
static char *take_until(struct cursor *cursor, const char *stops)
{
	char *word = NULL;
	size_t length = 0;

	for (char c; (c = peek(cursor)) && !strchr(stops, c); cursor->next++) {
		if (c == '\\' && (cursor->next[1] == '#' || cursor->next[1] == '\\'))
			c = *++cursor->next;
		word = alloc_grow(word, length, 1);
		word[length++] = c;
	}
	return alloc_grow(word, length, 1);
}

/* A bare or quoted value; NULL if the quote is not closed. */
static char *take_value(struct cursor *cursor)
{
	if (skip_spaces(cursor) != '"')
		return take_until(cursor, " ");
	cursor->next++;

	char *value = take_until(cursor, "\"");

	if (peek(cursor) != '"') {
		free(value);
		return NULL;
	}
	cursor->next++;
	return value;
}

/* People write "0.4 MW" and "40 %". The unit joins the value, which is freed. */
static char *take_unit(struct cursor *cursor, char *value)
{
	struct cursor ahead = *cursor;

	if (!isdigit((unsigned char)*value) || !skip_spaces(&ahead))
		return value;

	char *word = take_until(&ahead, " ="),
	     *stem = alloc_format("%.*s", (int)strcspn(word, "/"), word);

	if (skip_spaces(&ahead) != '=' && (watts_is_unit(stem) || strcmp(word, "%") == 0)) {
		char *whole = alloc_format("%s%s", value, word);

		free(value);
		value = whole;
		*cursor = ahead;
	}
	free(stem);
	free(word);
	return value;
}

static bool take_pair(struct cursor *cursor, struct conf_pair *pair, struct diag *diag)
{
	pair->at = cursor->at;
	pair->key = take_until(cursor, " =");
	if (!*pair->key)
		return diag_fail_at(diag, pair->at, "expected Key=Value, found '=' with no key");
	if (skip_spaces(cursor) != '=')
		return diag_fail_at(diag, pair->at, "expected Key=Value, found '%.80s'", pair->key);
	cursor->next++;
	pair->value = take_value(cursor);
	if (!pair->value)
		return diag_fail_at(diag, pair->at, "the quote after %.80s= is not closed",
				    pair->key);
	pair->value = take_unit(cursor, pair->value);
	return true;
}

static bool read_file(struct reader *reader, const char *path, struct origin from);

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_INCLUDE_DEPTH */
static bool take_include(struct reader *reader, struct cursor *cursor)
{
	struct origin at = cursor->at;

	cursor->next += strlen("include");

	char *name = take_value(cursor);

	if (!name || !*name || skip_spaces(cursor)) {
		free(name);
		return diag_fail_at(reader->diag, at, "Include takes one file name");
	}

	char *mark = reader->cluster_name ? strstr(name, "%c") : NULL;

	if (mark) {
		char *whole = alloc_format("%.*s%s%s", (int)(mark - name), name,
					   reader->cluster_name, mark + 2);

		free(name);
		name = whole;
	}

	char *path = file_beside(at.file, name);
	bool ok = read_file(reader, path, at);

	free(path);
	free(name);
	return ok;
}

static bool at_include(const struct cursor *cursor)
{
	if (strncasecmp(cursor->next, "include", strlen("include")) != 0)
		return false;

	char after = cursor->next[strlen("include")];

	return !after || isspace((unsigned char)after);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_INCLUDE_DEPTH */
static bool take_line(struct reader *reader, struct cursor *cursor)
{
	struct conffile *file = reader->file;

	if (!skip_spaces(cursor))
		return true;
	if (at_include(cursor))
		return take_include(reader, cursor);
	file->lines = alloc_grow(file->lines, file->count, sizeof(*file->lines));

	struct conf_line *line = &file->lines[file->count++];

	do {
		line->pairs = alloc_grow(line->pairs, line->count, sizeof(*line->pairs));
		line->pairs[line->count].file = file;
		if (!take_pair(cursor, &line->pairs[line->count++], reader->diag))
			return false;
		if (conf_key_is(&line->pairs[line->count - 1], "ClusterName"))
			reader->cluster_name = line->pairs[line->count - 1].value;
	} while (skip_spaces(cursor));
	return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_INCLUDE_DEPTH */
static bool read_file(struct reader *reader, const char *path, struct origin from)
{
	struct names *paths = &reader->file->paths;

	if (reader->depth > MAX_INCLUDE_DEPTH)
		return diag_fail_at(reader->diag, from,
				    "Include is nested over %d deep; does %s include itself?",
				    MAX_INCLUDE_DEPTH, path);
	if (paths->count == MAX_FILES)
		return diag_fail_at(reader->diag, from, "more than %d files are included",
				    MAX_FILES);

	bool has_mark = false, ok = true;
	char *text = file_read_text(path, MAX_FILE_MB, &has_mark, from, reader->diag);

	if (!text)
		return false;
	reader->bytes += strlen(text);
	if (reader->depth && reader->bytes > (size_t)MAX_FILE_MB << 20) {
		free(text);
		return diag_fail_at(reader->diag, from,
				    "with the files that it includes, %s is larger than %d MB",
				    paths->name[0], MAX_FILE_MB);
	}
	names_add(paths, path);

	struct cursor cursor = {text, {paths->name[paths->count - 1], 0}};

	if (has_mark)
		reader->file->has_mark = cursor.at.file;
	normalise_blanks(text);
	reader->depth++;
	while (ok && *cursor.next) {
		cursor.at.line++;
		ok = take_line(reader, &cursor);
		cursor.next += *cursor.next == '\n';
	}
	reader->depth--;
	free(text);
	return ok;
}

struct conffile *conffile_read(const char *path, const char *cluster_name, struct diag *diag)
{
	struct reader reader = {alloc_array(1, sizeof(*reader.file)), cluster_name, diag, 0, 0};

	if (read_file(&reader, path, NOWHERE))
		return reader.file;
	conffile_destroy(reader.file);
	return NULL;
}

void conffile_destroy(struct conffile *file)
{
	if (!file)
		return;
	for (uint32_t i = 0; i < file->count; i++) {
		for (uint32_t j = 0; j < file->lines[i].count; j++) {
			free(file->lines[i].pairs[j].key);
			free(file->lines[i].pairs[j].value);
		}
		free(file->lines[i].pairs);
	}
	free(file->lines);
	names_clear(&file->paths);
	free(file);
}

bool conf_key_is(const struct conf_pair *pair, const char *key)
{
	return strcasecmp(pair->key, key) == 0;
}

bool conf_names(const struct conf_pair *pair, struct names *names, struct diag *diag)
{
	uint32_t count = 0;
	const char *problem = names_count(pair->value, &count);

	/* A blank after '=' is allowed, so an empty value swallows the pair that follows it. */
	if (strchr(pair->value, '='))
		problem = NAMES_NO_LIST;
	if (!problem && pair->file->expanded + count > NAMES_MAX_IN_ALL)
		return diag_fail_at(
			diag, pair->at,
			"the lists up to here have more than %d names in all; Slurm has "
			"at most %d nodes",
			NAMES_MAX_IN_ALL, NAMES_MAX);
	if (!problem && !names_expand(names, pair->value))
		problem = NAMES_NO_LIST;
	if (problem)
		return diag_fail_at(diag, pair->at, "%s=%.200s %s", pair->key, pair->value,
				    problem);
	pair->file->expanded += count;
	return true;
}
