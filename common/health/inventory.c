#include "common/health/inventory.h"

#include <stdio.h>
#include <string.h>

static const struct part {
	const char *key;
	const char *words;
	size_t offset;
} parts[] = {
	{"gpus", "GPUs", offsetof(struct inventory, gpus)},
	{"nvml_gpus", "GPUs that answer NVML", offsetof(struct inventory, nvml_gpus)},
	{"nics", "NICs", offsetof(struct inventory, nics)},
	{"numa_nodes", "NUMA nodes", offsetof(struct inventory, numa_nodes)},
};

static uint32_t count_of(const struct inventory *inventory, const struct part *part)
{
	return *(const uint32_t *)((const char *)inventory + part->offset);
}

/* With no part, compares the fabric. */
static bool agree(const struct inventory *a, const struct inventory *b, const struct part *part)
{
	if (!part)
		return strcmp(a->fabric, b->fabric) == 0;
	return count_of(a, part) == count_of(b, part);
}

static const struct inventory *most_usual(const struct inventory *peers, uint32_t count,
					  const struct part *part)
{
	const struct inventory *usual = peers;
	uint32_t most = 0;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t alike = 0;

		for (uint32_t j = 0; j < count; j++)
			alike += agree(&peers[i], &peers[j], part);
		if (alike > most) {
			most = alike;
			usual = &peers[i];
		}
	}
	return usual;
}

bool inventory_matches(const struct inventory *node, const struct inventory *peers, uint32_t count,
		       struct diag *diag)
{
	if (!count)
		return true;
	for (const struct part *part = parts; part < parts + ARRAY_COUNT(parts); part++) {
		uint32_t usual = count_of(most_usual(peers, count, part), part);

		if (count_of(node, part) < usual)
			return diag_fail(diag, "%u %s, where its rack has %u a node",
					 count_of(node, part), part->words, usual);
	}

	const char *fabric = most_usual(peers, count, NULL)->fabric;

	if (!*fabric || strcmp(node->fabric, fabric) == 0)
		return true;
	return diag_fail(diag, "NVLink domain %s, where its rack is in %s",
			 *node->fabric ? node->fabric : "none", fabric);
}

void inventory_put(json_object *object, const struct inventory *inventory)
{
	for (const struct part *part = parts; part < parts + ARRAY_COUNT(parts); part++)
		json_put_int(object, part->key, count_of(inventory, part));
	json_put_string(object, "fabric", inventory->fabric);
}

struct inventory inventory_read(json_object *object, bool *ok)
{
	struct inventory inventory = {0};

	for (const struct part *part = parts; part < parts + ARRAY_COUNT(parts); part++)
		*(uint32_t *)((char *)&inventory + part->offset) =
			json_read_u32(object, part->key, ok);
	snprintf(inventory.fabric, sizeof(inventory.fabric), "%s",
		 json_read_string(object, "fabric", ok));
	return inventory;
}
