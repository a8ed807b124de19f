#include "common/base/sorted.h"

#include <string.h>

#include "common/base/alloc.h"

static uint32_t position_of(void *const *items, uint32_t count, const void *key,
			    sorted_order *order)
{
	uint32_t low = 0, high = count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (order(key, items[middle]) > 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void *sorted_find(void *const *items, uint32_t count, const void *key, sorted_order *order)
{
	uint32_t at = position_of(items, count, key, order);

	if (at == count || order(key, items[at]) != 0)
		return NULL;
	return items[at];
}

void **sorted_insert(void **items, uint32_t *count, const void *key, void *item,
		     sorted_order *order)
{
	uint32_t at = position_of(items, *count, key, order);

	items = alloc_grow(items, *count, sizeof(void *));
	memmove(items + at + 1, items + at, ((*count)++ - at) * sizeof(void *));
	items[at] = item;
	return items;
}

void sorted_remove(void **items, uint32_t *count, const void *key, sorted_order *order)
{
	uint32_t at = position_of(items, *count, key, order);

	memmove(items + at, items + at + 1, (--*count - at) * sizeof(void *));
}
