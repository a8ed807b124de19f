#include "common/base/names.h"

#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/number.h"

void names_add(struct names *names, const char *name)
{
	names->name = alloc_grow(names->name, names->count, sizeof(*names->name));
	names->name[names->count++] = alloc_string(name);
}

/* Slurm's parser takes an unclosed bracket for part of a name. */
static bool brackets_pair_up(const char *expression)
{
	bool open = false;

	for (const char *c = expression; *c; c++) {
		if (*c != '[' && *c != ']')
			continue;
		if (open == (*c == '['))
			return false;
		open = !open;
	}
	return !open;
}

bool names_expand(struct names *names, const char *expression)
{
	if (!brackets_pair_up(expression))
		return false;

	hostlist_t *list = slurm_hostlist_create(expression);

	if (!list)
		return false;

	int count = slurm_hostlist_count(list);
	bool fits = count >= 0 && count <= NAMES_MAX;

	for (char *name; fits && (name = slurm_hostlist_shift(list)); free(name))
		names_add(names, name);
	slurm_hostlist_destroy(list);
	return fits;
}

char *names_compress(char *const *name, uint32_t count)
{
	hostlist_t *list = slurm_hostlist_create("");
	size_t size = 1;

	for (uint32_t i = 0; i < count; i++) {
		slurm_hostlist_push_host(list, name[i]);
		size += strlen(name[i]) + sizeof("[],");
	}

	char *expression = alloc_array(size, 1);

	slurm_hostlist_ranged_string(list, size, expression);
	slurm_hostlist_destroy(list);
	return expression;
}

bool names_locate(const char *expression, const char *name, uint32_t *position, uint32_t *count)
{
	hostlist_t *list = slurm_hostlist_create(expression);

	if (!list)
		return false;

	int found = slurm_hostlist_find(list, name);

	*position = (uint32_t)found;
	*count = (uint32_t)slurm_hostlist_count(list);
	slurm_hostlist_destroy(list);
	return found >= 0;
}

bool names_contain(const struct names *names, const char *name)
{
	for (uint32_t i = 0; i < names->count; i++) {
		if (strcmp(names->name[i], name) == 0)
			return true;
	}
	return false;
}

void names_clear(struct names *names)
{
	for (uint32_t i = 0; i < names->count; i++)
		free(names->name[i]);
	free(names->name);
	*names = (struct names){0};
}

struct name_entry {
	const char *name;
	uint32_t position;
};

struct name_index {
	struct name_entry *entries;
	uint32_t count;
};

static int by_name_then_position(const void *left, const void *right)
{
	const struct name_entry *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	return order ? order : compare_u64(a->position, b->position);
}

struct name_index *name_index_create(const struct names *names)
{
	struct name_index *index = alloc_array(1, sizeof(*index));

	index->count = names->count;
	index->entries = alloc_array(names->count, sizeof(*index->entries));
	for (uint32_t i = 0; i < names->count; i++)
		index->entries[i] = (struct name_entry){names->name[i], i};
	qsort(index->entries, index->count, sizeof(*index->entries), by_name_then_position);
	return index;
}

void name_index_destroy(struct name_index *index)
{
	if (!index)
		return;
	free(index->entries);
	free(index);
}

int32_t name_index_find(const struct name_index *index, const char *name)
{
	uint32_t low = 0, high = index->count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (strcmp(index->entries[middle].name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == index->count || strcmp(index->entries[low].name, name) != 0)
		return -1;
	return (int32_t)index->entries[low].position;
}
