/*
 * Lending spares and reserve racks to borrowers, the jobs of LendPartitions: which nodes they may
 * have, and which of them must give their nodes back.
 *
 * A lent node does not count as in use, and is recalled when a failover or a waiting job needs it.
 */
#ifndef NVL72_PLACEMENT_LENDING_H
#define NVL72_PLACEMENT_LENDING_H

#include "common/placement/plan.h"
#include "common/racks/roles.h"

/* How many more of the rack's nodes may be lent. */
uint32_t lending_room(const struct rack *rack, const char *roles, bool reserve);

/* How many lent nodes the rack needs back for a whole slice. With any, it is "overdrawn". */
uint32_t lending_overdraft(const struct rack *rack, const char *roles);

/*
 * Rewrites a job's flags so that a plan with `full_rack` takes only what may be borrowed, in as few
 * racks as that allows. The second does so as on an empty, healthy cluster.
 */
void lending_offer(const struct cluster *cluster, const char *roles, const bool *reserve,
		   uint8_t *flags);
void lending_offer_on_empty(const struct cluster *cluster, uint8_t *flags);

/*
 * Raises the weights of overdrawn racks, so that the planner takes them last. With `unused_only`,
 * it leaves out the racks that an ordinary job uses.
 */
void lending_weigh(const struct cluster *cluster, const char *roles, bool unused_only,
		   uint64_t *weights);

/* An ordinary job that waits. */
struct lending_case {
	const struct cluster *cluster;
	const char *roles;
	const bool *reserve;
	struct plan_request request;
	bool is_next; /* no other job is ahead of it */
};

/*
 * Marks in `wanted` the nodes that the job should get, and returns whether any of them is lent.
 * `flags` must offer the lent nodes; the offer is withdrawn for those that it may not recall.
 *
 * Any job may recall the nodes of overdrawn racks, if it could then start. The next job may recall
 * any nodes that let it start. If none do, it still has the slices made whole, since Slurm can plan
 * only with those.
 */
bool lending_want(const struct lending_case *c, uint8_t *flags, bool *wanted);

struct borrower {
	uint32_t job_id;
	uint32_t *nodes;
	uint32_t node_count;
	bool recalled;
};

/*
 * Exchanges the chosen lent nodes for others of their racks, so that few borrowers must go, and
 * marks those. It is greedy, and exact where one borrower is enough.
 */
void lending_recall_fewest(const struct cluster *cluster, struct borrower *borrowers,
			   uint32_t count, const uint8_t *flags, bool *chosen);

#endif
