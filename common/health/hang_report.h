/*
 * The part of a hang's evidence that lists each node's GPUs and processes. Nodes that look the same
 * are listed together, so its size does not follow the job's.
 */
#ifndef NVL72_HEALTH_HANG_REPORT_H
#define NVL72_HEALTH_HANG_REPORT_H

#include "common/health/activity.h"

/* With these, the text fits one message. */
#define HANG_REPORT_MOST_GROUPS 16
#define HANG_REPORT_PROCESS_BYTES 1024

struct hang_group {
	char *text;
	struct names nodes;
};

/* It starts zeroed. */
struct hang_report {
	struct hang_group groups[HANG_REPORT_MOST_GROUPS];
	uint32_t count;
	uint32_t left_out; /* nodes for which there was no group */
};

/* `gpus` is the set that the job has on the node, and `processes` has a line for each kind. */
void hang_report_add(struct hang_report *report, const char *node, const struct activity *activity,
		     uint32_t gpus, const char *processes);

/* The smallest group comes first. The caller frees the text. */
char *hang_report_text(struct hang_report *report);

void hang_report_clear(struct hang_report *report);

#endif
