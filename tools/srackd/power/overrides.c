#include "tools/srackd/power/overrides.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/file.h"
#include "common/base/watts.h"
#include "tools/srackd/model/world.h"
#include "tools/srackd/runtime/journal.h"

#define MAX_OVERRIDES 1000

static char *path;

bool power_overrides_open(const char *folder, struct diag *diag)
{
	free(path);
	path = alloc_format("%s/nvl72_power_overrides", folder);
	if (access(path, F_OK) != 0 && errno == ENOENT)
		return true;

	char *text = file_read(path, 1, &(size_t){0}, NOWHERE, diag);
	bool ok = text && overrides_decode(text, (struct origin){path, 0}, &power.overrides, diag);

	free(text);
	return ok;
}

/* One that has ended may stay in the file: it has no effect there. */
void power_overrides_apply(void)
{
	for (uint32_t i = power.overrides.count; i-- > 0;) {
		const struct override *lowered = &power.overrides.items[i];
		int32_t d = power_tree_find(power.tree, lowered->device);
		double *limit_w = d < 0 ? NULL : &power.dimmer.devices[d].limit_w;

		if (lowered->until_ms <= now_wall_ms()) {
			if (power.stepped)
				journal_add(power_device_event(
					event_create("power_limit",
						     "the lowered limit of %s has run out",
						     lowered->device),
					lowered->device));
			overrides_remove(&power.overrides, lowered->device);
		} else if (limit_w && (*limit_w == 0 || (double)lowered->limit_w < *limit_w)) {
			*limit_w = (double)lowered->limit_w;
		}
	}
}

/* A limit of 0 ends the override. Nothing changes unless it is on the disk. */
static bool change(const char *device, int64_t limit_w, int64_t until_ms, struct diag *diag)
{
	struct overrides next = {0};

	for (const struct override *o = power.overrides.items;
	     o < power.overrides.items + power.overrides.count; o++)
		overrides_set(&next, o->device, o->limit_w, o->until_ms);
	if (limit_w)
		overrides_set(&next, device, limit_w, until_ms);
	else
		overrides_remove(&next, device);

	char *text = overrides_encode(&next);
	bool ok = file_replace(path, text, true, diag);

	if (ok) {
		overrides_clear(&power.overrides);
		power.overrides = next;
	} else {
		overrides_clear(&next);
	}
	free(text);
	return ok;
}

bool power_overrides_lower(const char *name, int64_t limit_w, uint32_t seconds, struct diag *diag)
{
	if (!power.tree)
		return diag_fail(diag, "srackd has no power tree yet; is slurmctld up?");

	int32_t d = power_tree_find(power.tree, name);

	if (d < 0)
		return diag_fail(diag, "there is no device or rack named %.80s", name);

	double own_w = power.tree->devices[d].limit_w;

	if (limit_w < POWER_LEAST_LIMIT_W || (double)limit_w > WATTS_MAX || !seconds ||
	    seconds > DURATION_LONGEST_S)
		return diag_fail(
			diag, "a limit is at least %d W, for at most a year; is its unit missing?",
			POWER_LEAST_LIMIT_W);
	if (own_w > 0 && (double)limit_w > own_w)
		return diag_fail(
			diag, "%s has a limit of %s in nvl72.conf, which can only be lowered here",
			name, watts_format(own_w).text);
	if (power.overrides.count >= MAX_OVERRIDES && !overrides_find(&power.overrides, name))
		return diag_fail(diag,
				 "at most %d limits can be lowered at once; lower that of a device "
				 "above them",
				 MAX_OVERRIDES);
	return change(name, limit_w, now_wall_ms() + 1000 * (int64_t)seconds, diag);
}

bool power_overrides_restore(const char *name, struct diag *diag)
{
	if (!overrides_find(&power.overrides, name))
		return diag_fail(diag, "the limit of %.80s is not lowered", name);
	return change(name, 0, 0, diag);
}
