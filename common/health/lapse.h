/*
 * What follows a lapse, which is a hang or a crash: which node is its suspect, and whether the job
 * restarts. Most lapses are the program's, so a node is suspected only if it alone differs.
 */
#ifndef NVL72_HEALTH_LAPSE_H
#define NVL72_HEALTH_LAPSE_H

#include "common/health/hang.h"

/* In a row, without progress. */
#define LAPSE_MOST_RESTARTS 3

/* A run that fails before it has made progress for this long has failed at start-up. */
#define LAPSE_START_UP_MS 5000

/* A job that makes progress this long after a task has failed has got over that. */
#define LAPSE_RECOVERY_MS 10000

/* How a node may differ, the strongest first. */
enum oddity {
	ODD_DIED, /* its task was the first to fail */
	ODD_STOPPED,
	ODD_BLOCKED,
	ODD_IDLE,   /* it has an idle GPU, and every other node has only spinning ones */
	ODD_BEHIND, /* as NCCL's RAS tells it */
	ODDITIES
};

/* Words that follow the node's name. */
const char *lapse_describe(enum oddity oddity);

/* It starts zeroed, and is given each of the job's nodes in turn. */
struct lineup {
	uint32_t count;
	uint32_t spinning; /* those with only spinning GPUs */
	uint32_t having[ODDITIES];
	uint32_t last[ODDITIES]; /* the place of the last node that has it */
};

void lapse_line_up(struct lineup *lineup, const struct job_view *node, bool died_first,
		   bool is_behind);

/* False if no one node differs. */
bool lapse_find_suspect(const struct lineup *lineup, uint32_t *place, enum oddity *oddity);

/* A point is the time from the start of a run to the end of its progress. */
struct lapse {
	uint32_t restarts;     /* after lapses, since the job last made progress */
	bool has_same_suspect; /* as the lapse before */
	int64_t point_ms;
	int64_t crash_point_ms; /* if both are crashes, with nothing saved between; else 0 */
};

enum lapse_step {
	LAPSE_RESTART,
	LAPSE_SWAP,
	LAPSE_SAME_POINT, /* it gives up */
	LAPSE_TOO_MANY,	  /* likewise */
};

enum lapse_step lapse_decide(const struct lapse *lapse);

#endif
