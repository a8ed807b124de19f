#include "common/health/cause.h"

#include <stdio.h>
#include <string.h>

#include "common/base/number.h"

#define XID_PREFIX "xid_"

static const struct {
	const char *name;
	bool may_pass;
	bool is_weakness;
} kinds[CAUSE_KINDS] = {
	[CAUSE_UNKNOWN] = {"unknown", .is_weakness = true},
	[CAUSE_XID] = {"xid", .is_weakness = true},
	[CAUSE_GPU] = {"gpu", .is_weakness = true},
	[CAUSE_NVML] = {"nvml", .is_weakness = true},
	[CAUSE_GPU_MEMORY] = {"gpu_memory", .is_weakness = true},
	[CAUSE_CPU_MEMORY] = {"cpu_memory", .is_weakness = true},
	[CAUSE_NVLINK] = {"nvlink", .is_weakness = true},
	[CAUSE_FABRIC] = {"fabric", .may_pass = true, .is_weakness = true},
	[CAUSE_NIC] = {"nic", .may_pass = true, .is_weakness = true},
	[CAUSE_HEAT] = {"heat", .is_weakness = true},
	[CAUSE_POWER_BRAKE] = {"power_brake", .may_pass = true, .is_weakness = true},
	[CAUSE_DRIVER] = {"driver", .may_pass = true},
	[CAUSE_SILENT] = {"silent", .is_weakness = true},
	[CAUSE_SHUTDOWN] = {.name = "shutdown"},
	[CAUSE_LAUNCH] = {.name = "launch"},
	[CAUSE_CHECK] = {.name = "check"},
	[CAUSE_OPERATOR] = {.name = "operator"},
	[CAUSE_HANG] = {"hang", .is_weakness = true},
	[CAUSE_CRASH] = {"crash", .is_weakness = true},
	[CAUSE_REQUEST] = {.name = "request"},
};

struct cause_name cause_name(struct cause cause)
{
	struct cause_name name;

	if (cause.kind == CAUSE_XID)
		snprintf(name.text, sizeof(name.text), XID_PREFIX "%u", cause.xid);
	else
		snprintf(name.text, sizeof(name.text), "%s", kinds[cause.kind].name);
	return name;
}

struct cause cause_named(const char *name)
{
	struct cause cause = CAUSE(CAUSE_XID);

	if (strncmp(name, XID_PREFIX, strlen(XID_PREFIX)) == 0 &&
	    parse_u32(name + strlen(XID_PREFIX), UINT32_MAX, &cause.xid))
		return cause;
	for (enum cause_kind kind = CAUSE_XID + 1; kind < CAUSE_KINDS; kind++) {
		if (strcmp(name, kinds[kind].name) == 0)
			return CAUSE(kind);
	}
	return CAUSE(CAUSE_UNKNOWN);
}

bool cause_may_pass(struct cause cause)
{
	return kinds[cause.kind].may_pass;
}

bool cause_is_weakness(struct cause cause)
{
	return kinds[cause.kind].is_weakness;
}
