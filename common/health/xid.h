/* NVIDIA's Xid errors: reading them from the kernel log, and what each means for a job. */
#ifndef NVL72_HEALTH_XID_H
#define NVL72_HEALTH_XID_H

#include <stdbool.h>
#include <stdint.h>

#define XID_FELL_OFF_BUS 79
#define XID_RECOVERY_ACTION 154

/* As in NVML's field 230 and Xid 154. */
enum recovery {
	RECOVERY_NONE,
	RECOVERY_RESET,
	RECOVERY_REBOOT,
	RECOVERY_DRAIN_P2P,
	RECOVERY_DRAIN_AND_RESET, /* the work that still runs may go on to a checkpoint */
};

struct pci_address {
	uint32_t domain, bus, device;
};

struct xid {
	uint32_t number;
	int32_t gpu;	   /* -1: unknown */
	bool fatal_link;   /* the kernel called an NVLink error Fatal */
	uint32_t recovery; /* of Xid 154 */
};

/* In order of severity. */
enum xid_class {
	XID_HARMLESS, /* counted only; also any that we do not know */
	XID_FOLLOWER, /* caused by another */
	XID_APPLICATION,
	XID_DEGRADED, /* the node should be swapped after a checkpoint */
	XID_LINK,     /* fatal, but the fault may be at the link's other end */
	XID_FATAL,
};

enum xid_class xid_classify(const struct xid *xid);
enum xid_class recovery_classify(uint32_t recovery);

/* A few words, such as "fell off the bus". */
const char *xid_describe(const struct xid *xid);
const char *recovery_describe(uint32_t recovery);

/*
 * Reads one line of /dev/kmsg or dmesg; false if it is no Xid. The driver's text must start the
 * message, because a process's name, which the user chooses, appears in other kernel messages.
 */
bool xid_parse(const char *line, struct pci_address *address, struct xid *xid);

#endif
