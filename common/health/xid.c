#include "common/health/xid.h"

#include "common/base/alloc.h"

enum trait {
	BY_PROGRAM = 1 << 0,
	WORK_GOES_ON = 1 << 1,
};

struct meaning {
	uint32_t first, last;
	enum xid_class class;
	unsigned traits;
};

/* The facts are those of NVIDIA's Xid catalogue. */
static const struct meaning meanings[] = {
	/* Errors of a program's commands, or of the engine that ran them. */
	{8, 8, XID_APPLICATION, BY_PROGRAM},
	{11, 11, XID_APPLICATION, BY_PROGRAM},
	{13, 13, XID_APPLICATION, BY_PROGRAM},
	{25, 25, XID_APPLICATION, BY_PROGRAM},
	{31, 32, XID_APPLICATION, BY_PROGRAM},
	{39, 41, XID_APPLICATION, BY_PROGRAM},
	{68, 72, XID_APPLICATION, BY_PROGRAM},
	{75, 77, XID_APPLICATION, BY_PROGRAM},
	{82, 86, XID_APPLICATION, BY_PROGRAM},
	{88, 89, XID_APPLICATION, BY_PROGRAM},
	{96, 105, XID_APPLICATION, BY_PROGRAM},
	{126, 135, XID_APPLICATION, BY_PROGRAM},
	{139, 139, XID_APPLICATION, BY_PROGRAM},

	{94, 94, XID_RESTART, 0},
	{109, 109, XID_RESTART, BY_PROGRAM},

	{37, 38, XID_HARMLESS, 0},
	{43, 44, XID_HARMLESS, BY_PROGRAM},
	{63, 63, XID_HARMLESS, 0},
	{66, 67, XID_HARMLESS, 0},
	{92, 93, XID_HARMLESS, 0},
	{106, 107, XID_HARMLESS, 0},
	{121, 121, XID_HARMLESS, 0},
	{137, 137, XID_HARMLESS, BY_PROGRAM},
	{141, 141, XID_HARMLESS, BY_PROGRAM},
	{XID_FIRST_LINK, XID_LAST_LINK, XID_HARMLESS, 0}, /* unless their line says more */
	{157, 157, XID_HARMLESS, 0},
	{161, 165, XID_HARMLESS, 0},

	{45, 45, XID_FOLLOWER, BY_PROGRAM},
	{171, 172, XID_FOLLOWER, 0},

	{XID_HOPPER_LINK, XID_HOPPER_LINK, XID_LINK, 0},

	/* The GPU's firmware has stopped, or timed out. */
	{46, 46, XID_FATAL, BY_PROGRAM},
	{62, 62, XID_FATAL, BY_PROGRAM},
	{110, 110, XID_FATAL, BY_PROGRAM},
	{119, 120, XID_FATAL, BY_PROGRAM},
	{158, 159, XID_FATAL, BY_PROGRAM},
	{169, 169, XID_FATAL, BY_PROGRAM},

	/* A part must be taken out of use, which needs a reset. */
	{64, 64, XID_FATAL, WORK_GOES_ON},
	{156, 156, XID_FATAL, WORK_GOES_ON},
	{160, 160, XID_FATAL, WORK_GOES_ON},

	{48, 48, XID_FATAL, 0},
	{XID_FELL_OFF_BUS, XID_FELL_OFF_BUS, XID_FATAL, 0},
	{95, 95, XID_FATAL, 0},
	{136, 136, XID_FATAL, 0},
	{140, 140, XID_FATAL, 0},
	{143, 143, XID_FATAL, 0},
	{155, 155, XID_FATAL, 0},
	{166, 167, XID_FATAL, 0},
	{173, 173, XID_FATAL, 0},
	{175, 175, XID_FATAL, 0},
	{179, 181, XID_FATAL, 0},
	{184, 184, XID_FATAL, 0},
};

static const struct {
	enum xid_class class;
	const char *words;
} recoveries[] = {
	[RECOVERY_NONE] = {XID_HARMLESS, "needs no recovery"},
	[RECOVERY_RESET] = {XID_FATAL, "needs a reset"},
	[RECOVERY_REBOOT] = {XID_FATAL, "needs a reboot"},
	[RECOVERY_DRAIN_P2P] = {XID_FOLLOWER, "must stop its NVLink traffic"},
	[RECOVERY_DRAIN_AND_RESET] = {XID_DEGRADED, "needs a drain and reset"},
	[RECOVERY_IMEX] = {XID_FOLLOWER, "needs a restart of IMEX"},
	[RECOVERY_BUS_RESET] = {XID_FATAL, "needs a reset of its bus"},
	[RECOVERY_SYSTEM_REBOOT] = {XID_FATAL, "needs a reboot of the system"},
};

static struct meaning meaning_of(uint32_t number)
{
	for (const struct meaning *m = meanings; m < meanings + ARRAY_COUNT(meanings); m++) {
		if (number >= m->first && number <= m->last)
			return *m;
	}
	return (struct meaning){number, number, XID_UNKNOWN, BY_PROGRAM};
}

enum xid_class recovery_classify(uint32_t recovery)
{
	return recovery < ARRAY_COUNT(recoveries) ? recoveries[recovery].class : XID_UNKNOWN;
}

const char *recovery_describe(uint32_t recovery)
{
	if (recovery < ARRAY_COUNT(recoveries))
		return recoveries[recovery].words;
	return "needs a recovery that is unknown to this release";
}

enum xid_class xid_classify(const struct xid *xid)
{
	static const enum xid_class by_action[] = {
		[XID_ACTION_IGNORE] = XID_HARMLESS,
		[XID_ACTION_RESTART] = XID_RESTART,
		[XID_ACTION_RETIRE] = XID_DEGRADED,
		[XID_ACTION_FAULT] = XID_FATAL,
	};
	bool is_link = xid->number >= XID_FIRST_LINK && xid->number <= XID_LAST_LINK;

	if (xid->follows_job)
		return XID_APPLICATION;
	if (xid->action)
		return by_action[xid->action];
	if (xid->number == XID_RECOVERY_ACTION)
		return recovery_classify(xid->recovery);
	if (xid->number == XID_CONTEXT_TIMEOUT && xid->after_program_error)
		return XID_APPLICATION;
	if (is_link && xid->fatal_link)
		return XID_FATAL;
	if (is_link && xid->link_note == LINK_NOTE_ENDS_PROGRAM)
		return XID_RESTART;
	return meaning_of(xid->number).class;
}

bool xid_may_be_programs(const struct xid *xid)
{
	return xid->number != XID_RECOVERY_ACTION && meaning_of(xid->number).traits & BY_PROGRAM;
}

bool xid_lets_work_go_on(const struct xid *xid)
{
	return !xid->action && meaning_of(xid->number).traits & WORK_GOES_ON;
}

const char *xid_describe(const struct xid *xid)
{
	static const char *const by_action[] = {
		[XID_ACTION_IGNORE] = "Action=ignore",
		[XID_ACTION_RESTART] = "Action=restart",
		[XID_ACTION_RETIRE] = "Action=retire",
		[XID_ACTION_FAULT] = "Action=fault",
	};
	static const char *const by_class[] = {
		[XID_HARMLESS] = "harmless",
		[XID_UNKNOWN] = "unknown to this release",
		[XID_FOLLOWER] = "follows another error",
		[XID_APPLICATION] = "the application's fault",
		[XID_RESTART] = "ends the program",
		[XID_DEGRADED] = "degraded",
		[XID_LINK] = "fatal NVLink error",
		[XID_FATAL] = "needs a reset",
	};

	if (xid->follows_job)
		return "follows its job from node to node";
	if (xid->action)
		return by_action[xid->action];
	if (xid->number == XID_RECOVERY_ACTION)
		return recovery_describe(xid->recovery);
	if (xid->number == XID_FELL_OFF_BUS)
		return "fell off the bus";
	if (xid->fatal_link)
		return by_class[XID_LINK];
	if (xid->link_note == LINK_NOTE_WEAK)
		return "a weak NVLink cable";
	return by_class[xid_classify(xid)];
}

const char *xid_class_name(enum xid_class class)
{
	static const char *const names[] = {
		[XID_HARMLESS] = "harmless", [XID_UNKNOWN] = "unknown",
		[XID_FOLLOWER] = "follower", [XID_APPLICATION] = "application",
		[XID_RESTART] = "restart",   [XID_DEGRADED] = "retire",
		[XID_LINK] = "link",	     [XID_FATAL] = "fault",
	};

	return names[class];
}
