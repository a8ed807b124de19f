#include "tools/srackd/model/priorities.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/names.h"

struct ranking {
	struct names names;
	uint32_t *values;
	struct name_index *index;
};

struct priorities {
	struct ranking tiers;
	struct ranking qos;
};

struct priorities *priorities_create(void)
{
	return alloc_array(1, sizeof(struct priorities));
}

static void add(struct ranking *ranking, const char *name, uint32_t value)
{
	ranking->values =
		alloc_grow(ranking->values, ranking->names.count, sizeof(*ranking->values));
	ranking->values[ranking->names.count] = value;
	names_add(&ranking->names, name ? name : "");
}

void priorities_add_partition(struct priorities *priorities, const char *name, uint32_t tier)
{
	add(&priorities->tiers, name, tier);
}

void priorities_add_qos(struct priorities *priorities, const char *name, uint32_t priority)
{
	add(&priorities->qos, name, priority);
}

void priorities_finish(struct priorities *priorities)
{
	priorities->tiers.index = name_index_create(&priorities->tiers.names);
	priorities->qos.index = name_index_create(&priorities->qos.names);
}

static void clear(struct ranking *ranking)
{
	name_index_destroy(ranking->index);
	names_clear(&ranking->names);
	free(ranking->values);
}

void priorities_destroy(struct priorities *priorities)
{
	if (!priorities)
		return;
	clear(&priorities->tiers);
	clear(&priorities->qos);
	free(priorities);
}

static uint64_t value_of(const struct ranking *ranking, const char *name)
{
	int32_t i = name ? name_index_find(ranking->index, name) : -1;

	return i < 0 ? 0 : ranking->values[i];
}

uint64_t priorities_of(const struct priorities *priorities, const char *partition, const char *qos)
{
	if (!priorities)
		return 1;
	return 1 +
	       (value_of(&priorities->tiers, partition) << 32 | value_of(&priorities->qos, qos));
}
