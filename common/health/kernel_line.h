/*
 * Reading one line of /dev/kmsg or dmesg. The text that counts must start the message, because a
 * process's name, which the user chooses, appears in other kernel messages.
 */
#ifndef NVL72_HEALTH_KERNEL_LINE_H
#define NVL72_HEALTH_KERNEL_LINE_H

#include "common/health/xid.h"

struct pci_address {
	uint32_t domain, bus, device;
};

/* False if the line is no Xid. A GPU that has fallen off the bus is Xid 79, in any wording. */
bool xid_parse(const char *line, struct pci_address *address, struct xid *xid);

/* What the kernel says of hardware without an Xid. */
enum kernel_news {
	KERNEL_NO_NEWS,
	KERNEL_LINKS_UNTRAINED,
	KERNEL_MEMORY_CORRECTED,
	KERNEL_MEMORY_UNCORRECTED,
};

/* The firmware's report of an error has several lines; this is kept between them, and starts at 0.
 */
struct kernel_report {
	bool is_uncorrected;
};

enum kernel_news kernel_line_news(const char *line, struct kernel_report *report);

#endif
