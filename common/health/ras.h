/*
 * Reading the report of NCCL's RAS, which says how many collectives each rank has launched. Any of
 * a user's processes may have written it. It is JSON with one member a line, but is read by the
 * line: it can have tens of megabytes, and some releases of NCCL write it wrongly.
 */
#ifndef NVL72_HEALTH_RAS_H
#define NVL72_HEALTH_RAS_H

#include <stdbool.h>
#include <stdint.h>

/* How long its answer is waited for. NCCL itself waits 5 s for a rank that does not answer. */
#define RAS_MOST_MS 8000

struct ras_rank {
	char host[48]; /* an address; empty: no rank */
	uint32_t pid;
};

/* Some ranks, as far as it matters: one of them, and whether all are on its host. */
struct ras_ranks {
	struct ras_rank one;
	bool are_apart;
};

/* It starts zeroed. */
struct ras_report {
	struct ras_rank rank; /* the one that is being read */
	uint64_t launched;
	bool in_counts, in_missing;

	/* Of the communicator that is being read: */
	struct ras_ranks last;
	uint64_t least, most;

	struct ras_ranks behind, missing;
};

void ras_take_line(struct ras_report *report, const char *line);

/*
 * After the last line: a rank that does not answer, or else one that is behind. False if there is
 * none, or if such ranks are on several hosts.
 */
bool ras_find_laggard(struct ras_report *report, struct ras_rank *rank);

#endif
