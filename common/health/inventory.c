#include "common/health/inventory.h"

#include <stdio.h>
#include <string.h>

#define MEMBER(name) offsetof(struct inventory, name), sizeof(((struct inventory *)0)->name)

static const struct member {
	const char *key;
	const char *words;
	size_t offset, size;
	bool is_optional;
} members[PARTS] = {
	[PART_GPUS] = {"gpus", "GPUs", MEMBER(gpus), false},
	[PART_NVML_GPUS] = {"nvml_gpus", "GPUs that answer NVML", MEMBER(nvml_gpus), false},
	[PART_NICS] = {"nics", "NICs", MEMBER(nics), false},
	[PART_NUMA_NODES] = {"numa_nodes", "NUMA nodes", MEMBER(numa_nodes), false},
	[PART_PORTS] = {"ports", "network ports up", MEMBER(ports), true},
	[PART_FABRIC] = {"fabric", "NVLink domain", MEMBER(fabric), false},
	[PART_DRIVER] = {"driver", "driver", MEMBER(driver), true},
	[PART_VBIOS] = {"vbios", "VBIOS", MEMBER(vbios), true},
};

static bool is_text(enum part part)
{
	return part >= PART_FABRIC;
}

static const char *text_of(const struct inventory *inventory, enum part part)
{
	return (const char *)inventory + members[part].offset;
}

static uint32_t count_of(const struct inventory *inventory, enum part part)
{
	return *(const uint32_t *)text_of(inventory, part);
}

static bool agree(const struct inventory *a, const struct inventory *b, enum part part)
{
	if (is_text(part))
		return strcmp(text_of(a, part), text_of(b, part)) == 0;
	return count_of(a, part) == count_of(b, part);
}

/* NULL if there is no majority. One that exists is among the first half. */
static const struct inventory *find_majority(const struct inventory *const *nodes, uint32_t count,
					     enum part part)
{
	for (uint32_t i = 0; 2 * i < count; i++) {
		uint32_t alike = 0;

		for (uint32_t j = i; j < count; j++)
			alike += agree(nodes[i], nodes[j], part);
		if (2 * alike > count)
			return nodes[i];
	}
	return NULL;
}

struct inventory inventory_usual(const struct inventory *const *nodes, uint32_t count)
{
	struct inventory usual = {0};

	for (enum part part = 0; part < PARTS; part++) {
		const struct inventory *majority = find_majority(nodes, count, part);

		if (majority)
			memcpy((char *)&usual + members[part].offset, text_of(majority, part),
			       members[part].size);
	}
	return usual;
}

bool inventory_matches(const struct inventory *node, const struct inventory *usual, enum part part,
		       struct diag *diag)
{
	const char *own = text_of(node, part), *theirs = text_of(usual, part);

	if (!is_text(part) && count_of(node, part) < count_of(usual, part))
		return diag_fail(diag, "%u %s, where its rack has %u a node", count_of(node, part),
				 members[part].words, count_of(usual, part));
	if (!is_text(part) || !*theirs || agree(node, usual, part))
		return true;
	if (part == PART_FABRIC)
		return diag_fail(diag, "NVLink domain %s, where its rack is in %s",
				 *own ? own : "none", theirs);
	if (!*own)
		return true;
	return diag_fail(diag, "%s %s, where its rack has %s", members[part].words, own, theirs);
}

void inventory_put(json_object *object, const struct inventory *inventory)
{
	json_put_bool(object, "imex_waits_for_ever", inventory->imex_waits_for_ever);
	for (enum part part = 0; part < PARTS; part++) {
		if (is_text(part))
			json_put_string(object, members[part].key, text_of(inventory, part));
		else
			json_put_int(object, members[part].key, count_of(inventory, part));
	}
}

struct inventory inventory_read(json_object *object, bool *ok)
{
	struct inventory inventory = {.imex_waits_for_ever = json_read_bool(
					      object, "imex_waits_for_ever", &(bool){true})};

	for (enum part part = 0; part < PARTS; part++) {
		const struct member *member = &members[part];
		char *place = (char *)&inventory + member->offset;
		bool is_there = true;

		if (is_text(part))
			snprintf(place, member->size, "%s",
				 json_read_string(object, member->key, &is_there));
		else
			*(uint32_t *)place = json_read_u32(object, member->key, &is_there);
		*ok &= is_there || member->is_optional;
	}
	return inventory;
}
