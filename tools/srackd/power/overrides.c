#include "tools/srackd/power/overrides.h"

#include <stdlib.h>

#include "common/base/duration.h"
#include "common/base/file.h"
#include "common/base/watts.h"
#include "tools/srackd/model/world.h"
#include "tools/srackd/runtime/journal.h"
#include "tools/srackd/runtime/kept_file.h"

#define MAX_OVERRIDES 1000

static char *encode(void)
{
	return overrides_encode(&power.overrides);
}

static struct kept_file file = {.encode = encode, .contents = "the limits"};

bool power_overrides_are_written(void)
{
	return !file.outdated && !file.writing;
}

bool power_overrides_alarm_is_raised(void)
{
	return file.failing;
}

bool power_overrides_open(const char *folder, struct diag *diag)
{
	if (!kept_file_open(&file, folder, "nvl72_power_overrides"))
		return true;

	char *text = file_read(file.path, 1, &(size_t){0}, NOWHERE, diag);
	bool ok = text &&
		  overrides_decode(text, (struct origin){file.path, 0}, &power.overrides, diag);

	free(text);
	return ok;
}

/* One that has ended may stay in the file: it has no effect there. */
void power_overrides_apply(void)
{
	kept_file_tend(&file);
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
	overrides_set(&power.overrides, name, limit_w, now_wall_ms() + 1000 * (int64_t)seconds);
	kept_file_note_change(&file);
	return true;
}

bool power_overrides_restore(const char *name, struct diag *diag)
{
	if (!overrides_find(&power.overrides, name))
		return diag_fail(diag, "the limit of %.80s is not lowered", name);
	overrides_remove(&power.overrides, name);
	kept_file_note_change(&file);
	return true;
}
