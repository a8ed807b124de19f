#include "tools/srackd/model/partitions.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

struct partition {
	char *name;
	int32_t *ranges;
	size_t range_count;
};

struct partitions {
	struct partition *each;
	uint32_t count;
};

struct partitions *partitions_create(void)
{
	return alloc_array(1, sizeof(struct partitions));
}

void partitions_destroy(struct partitions *partitions)
{
	if (!partitions)
		return;
	for (uint32_t i = 0; i < partitions->count; i++) {
		free(partitions->each[i].name);
		free(partitions->each[i].ranges);
	}
	free(partitions->each);
	free(partitions);
}

void partitions_add(struct partitions *partitions, const char *name, const int32_t *ranges)
{
	size_t count = 0;

	if (!name || !ranges)
		return;
	while (ranges[2 * count] >= 0)
		count++;

	int32_t *copy = alloc_array(2 * count, sizeof(*copy));

	memcpy(copy, ranges, 2 * count * sizeof(*copy));
	partitions->each =
		alloc_grow(partitions->each, partitions->count, sizeof(struct partition));
	partitions->each[partitions->count++] = (struct partition){alloc_string(name), copy, count};
}

bool *partitions_members(const struct partitions *partitions, const char *name, uint32_t count)
{
	bool *members = alloc_array(count, sizeof(*members));

	for (uint32_t i = 0; partitions && name && i < partitions->count; i++) {
		const struct partition *partition = &partitions->each[i];

		if (strcmp(partition->name, name) != 0)
			continue;
		for (size_t r = 0; r < partition->range_count; r++) {
			const int32_t *range = &partition->ranges[2 * r];

			for (int32_t n = range[0]; n <= range[1] && (uint32_t)n < count; n++)
				members[n] = true;
		}
	}
	return members;
}
