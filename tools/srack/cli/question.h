/* Asking the planner about one job of whole nodes, for srack plan and srack why. */
#ifndef NVL72_SRACK_CLI_QUESTION_H
#define NVL72_SRACK_CLI_QUESTION_H

#include <json-c/json.h>

#include "common/link/live_racks.h"
#include "common/placement/shortage.h"

struct question {
	const struct live_racks *racks;
	uint8_t *flags;
	char *partition;
	uint32_t nodes, segment;
	bool spread, consolidate;
};

struct answer {
	bool fits, never;
	bool *chosen;
	char *reason; /* unless it fits */
	struct shortage shortage;
};

/* The node flags that a question starts with; question_clear() frees them. */
uint8_t *question_flags(const struct live_racks *racks);

/*
 * Changes the flags of a list of nodes, which may be NULL. Returns the first that is in no rack, or
 * NULL.
 */
const char *question_mark(const struct cluster *cluster, const char *list, uint8_t set,
			  uint8_t clear, uint8_t *flags);

/* Asks slurmctld for the partition's nodes, and marks them. NULL names the default partition. */
bool question_use_partition(struct question *q, const char *name, struct diag *diag);

/*
 * Sets `nodes`, once the flags are set. Named nodes are a pool to choose from if they are more than
 * `most_nodes`; 0 is no such bound.
 */
void question_set_size(struct question *q, uint32_t least_nodes, uint32_t most_nodes,
		       uint32_t gpus);

struct answer question_answer(struct question *q);
void answer_put_shortage(json_object *root, const struct answer *answer);
void question_clear(struct question *q, struct answer *answer);

#endif
