/* Why a node was taken out or a run interrupted, as a word that can be counted. */
#ifndef NVL72_HEALTH_CAUSE_H
#define NVL72_HEALTH_CAUSE_H

#include <stdbool.h>
#include <stdint.h>

enum cause_kind {
	CAUSE_UNKNOWN,
	CAUSE_XID,
	CAUSE_GPU,  /* lost, returning errors, or asking for a recovery */
	CAUSE_NVML, /* its calls do not return */
	CAUSE_GPU_MEMORY,
	CAUSE_CPU_MEMORY,
	CAUSE_NVLINK,
	CAUSE_FABRIC,
	CAUSE_NIC,
	CAUSE_HEAT,
	CAUSE_POWER_BRAKE,
	CAUSE_DRIVER, /* absent, or of another version than the rack's; also the VBIOS */
	CAUSE_SILENT,
	CAUSE_SHUTDOWN,
	CAUSE_LAUNCH,
	CAUSE_CHECK,
	CAUSE_OPERATOR,
	CAUSE_HANG,
	CAUSE_CRASH,
	CAUSE_REQUEST, /* 'srack restart' */
	CAUSE_KINDS
};

struct cause {
	enum cause_kind kind;
	uint32_t xid; /* for CAUSE_XID */
};

#define CAUSE(what) ((struct cause){.kind = (what)})

struct cause_name {
	char text[sizeof("xid_4294967295")];
};

/* Such as "nic" or "xid_79". Any other name reads as CAUSE_UNKNOWN. */
struct cause_name cause_name(struct cause cause);
struct cause cause_named(const char *name);

/* Whether it can end without a repair of the node, in a way that the node's check can see. */
bool cause_may_pass(struct cause cause);

/* Whether it says that the node's hardware is weak. */
bool cause_is_weakness(struct cause cause);

#endif
