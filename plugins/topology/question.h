/*
 * Translates what Slurm asks the topology plugin, a job and the nodes that it may have, into the
 * request and the node flags that the planner reads.
 */
#ifndef NVL72_TOPOLOGY_QUESTION_H
#define NVL72_TOPOLOGY_QUESTION_H

#include "plugins/ctld/racks.h"

#include "common/placement/sizing.h"

struct question {
	topology_eval_t *eval; /* Slurm's question, which also takes the answer */
	job_record_t *job;
	const struct racks *racks;
	struct sized_request request;

	/* An entry for each node in the racks: */
	char *roles;
	uint8_t *flags;
	uint64_t *weights;
	struct amount *node_resources;
};

/* Fills in `q`. question_clear() frees its arrays. */
void question_read(struct question *q, topology_eval_t *eval);
void question_clear(struct question *q);

/* Changes the flags from the nodes' use now to their use at the moment that backfill asks about. */
void question_look_ahead(struct question *q);

/* For a job that fails over: marks the nodes that it had, and drops the doubtful spares. */
void question_offer_to_restart(struct question *q, bitstr_t *previous);

/* For an ordinary job: drops the nodes that it would share with a borrower, and weighs the rest. */
void question_avoid_borrowers(struct question *q);

/* For a borrower: leaves only the nodes on offer that may be lent now. */
void question_offer_to_borrower(struct question *q);

#endif
