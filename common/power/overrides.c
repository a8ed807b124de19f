#include "common/power/overrides.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/json.h"

static int32_t find(const struct overrides *overrides, const char *device)
{
	for (uint32_t i = 0; i < overrides->count; i++) {
		if (strcmp(overrides->items[i].device, device) == 0)
			return (int32_t)i;
	}
	return -1;
}

const struct override *overrides_find(const struct overrides *overrides, const char *device)
{
	int32_t i = find(overrides, device);

	return i < 0 ? NULL : &overrides->items[i];
}

void overrides_remove(struct overrides *overrides, const char *device)
{
	int32_t i = find(overrides, device);

	if (i < 0)
		return;
	free(overrides->items[i].device);
	overrides->items[i] = overrides->items[--overrides->count];
}

void overrides_set(struct overrides *overrides, const char *device, int64_t limit_w,
		   int64_t until_ms)
{
	overrides_remove(overrides, device);
	overrides->items =
		alloc_grow(overrides->items, overrides->count, sizeof(*overrides->items));
	overrides->items[overrides->count++] =
		(struct override){alloc_string(device), limit_w, until_ms};
}

void overrides_clear(struct overrides *overrides)
{
	for (uint32_t i = 0; i < overrides->count; i++)
		free(overrides->items[i].device);
	free(overrides->items);
	*overrides = (struct overrides){0};
}

char *overrides_encode(const struct overrides *overrides)
{
	json_object *root = json_object_new_object();

	json_put_int(root, "nvl72_power_overrides", OVERRIDES_VERSION);

	json_object *items = json_put_array(root, "overrides");

	for (uint32_t i = 0; i < overrides->count; i++) {
		json_object *item = json_append_object(items);

		json_put_string(item, "device", overrides->items[i].device);
		json_put_int(item, "limit_w", overrides->items[i].limit_w);
		json_put_int(item, "until_ms", overrides->items[i].until_ms);
	}
	return json_finish(root);
}

bool overrides_decode(const char *text, struct origin at, struct overrides *overrides,
		      struct diag *diag)
{
	json_object *root = json_tokener_parse(text);
	bool ok = true;
	uint32_t count = 0, version = json_read_u32(root, "nvl72_power_overrides", &ok);
	json_object *items = json_read_array(root, "overrides", &count, &ok);

	for (uint32_t i = 0; ok && i < count; i++) {
		json_object *item = json_object_array_get_idx(items, i);
		int64_t limit_w = json_read_i64(item, "limit_w", &ok),
			until_ms = json_read_i64(item, "until_ms", &ok);

		overrides_set(overrides, json_read_string(item, "device", &ok), limit_w, until_ms);
		ok &= limit_w > 0;
	}
	json_object_put(root);
	if (ok && version <= OVERRIDES_VERSION)
		return true;
	overrides_clear(overrides);
	if (version > OVERRIDES_VERSION)
		return diag_fail_at(diag, at,
				    "it has format version %u, and this release reads %d; move it "
				    "away to drop its limits",
				    version, OVERRIDES_VERSION);
	return diag_fail_at(diag, at, "it is damaged; move it away to drop its limits");
}
