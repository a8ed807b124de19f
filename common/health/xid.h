/* NVIDIA's Xid errors and recovery actions, and what each means for a node and its job. */
#ifndef NVL72_HEALTH_XID_H
#define NVL72_HEALTH_XID_H

#include "common/config/xid_rules.h"

#define XID_HOPPER_LINK 74
#define XID_FELL_OFF_BUS 79
#define XID_CONTEXT_TIMEOUT 109
#define XID_FIRST_LINK 144
#define XID_LINK_EVENT 149
#define XID_LAST_LINK 150
#define XID_RECOVERY_ACTION 154

/* As in NVML's field 230 and Xid 154. */
enum recovery {
	RECOVERY_NONE,
	RECOVERY_RESET,
	RECOVERY_REBOOT,
	RECOVERY_DRAIN_P2P, /* also on healthy GPUs, from a change of the fabric until they idle */
	RECOVERY_DRAIN_AND_RESET, /* the work that still runs may go on to a checkpoint */
	RECOVERY_IMEX,		  /* normal between jobs, where a Prolog restarts IMEX */
	RECOVERY_BUS_RESET,
	RECOVERY_SYSTEM_REBOOT,
};

/* What the kernel's line adds about an NVLink error that needs no reset. */
enum link_note {
	LINK_NOTE_NONE,
	LINK_NOTE_WEAK,		/* the cable has many bit errors */
	LINK_NOTE_ENDS_PROGRAM, /* the driver has stopped the work that used the link */
};

struct xid {
	uint32_t number;
	int32_t gpu;	   /* -1: unknown */
	bool fatal_link;   /* the kernel called an NVLink error Fatal, and it needs a reset */
	uint32_t recovery; /* of Xid 154 */
	enum link_note link_note;

	/* What srackd adds: */
	enum xid_action action; /* the site's word, which outranks all but the next */
	bool follows_job;	/* it has come with one job from node to node */
	bool after_program_error;
};

/* In order of severity. */
enum xid_class {
	XID_HARMLESS, /* counted only */
	XID_UNKNOWN,
	XID_FOLLOWER, /* caused by another */
	XID_APPLICATION,
	XID_RESTART,  /* it ends the program, and leaves the node usable */
	XID_DEGRADED, /* the node should be swapped after a checkpoint */
	XID_LINK,     /* fatal, but the fault may be at the link's other end */
	XID_FATAL,
	XID_CLASSES
};

enum xid_class xid_classify(const struct xid *xid);
enum xid_class recovery_classify(uint32_t recovery);

/* Whether a program's bug can cause it. An error of memory, the bus or a link is never a job's. */
bool xid_may_be_programs(const struct xid *xid);

/* Whether the GPU's work can go on until the reset that this error needs. */
bool xid_lets_work_go_on(const struct xid *xid);

/* A few words, such as "fell off the bus". */
const char *xid_describe(const struct xid *xid);
const char *recovery_describe(uint32_t recovery);

/* One word, for metrics. */
const char *xid_class_name(enum xid_class class);

#endif
