/*
 * Lending. A borrower gets a rack's nodes beyond its slice, and all those of reserve racks. A lent
 * node does not count as in use, and is recalled when a failover or a waiting job needs it.
 */
#ifndef NVL72_PLACEMENT_LENDING_H
#define NVL72_PLACEMENT_LENDING_H

#include "common/placement/plan.h"
#include "common/racks/roles.h"

/* How many more of the rack's nodes may be lent. */
uint32_t lending_room(const struct rack *rack, const char *roles, bool reserve);

/* The lent nodes that the rack's slice would need. */
uint32_t lending_overdraft(const struct rack *rack, const char *roles);

/*
 * Rewrites a job's flags so that a plan with `full_rack` takes only what may be borrowed, in as few
 * racks as that allows. The second does so as on an empty, healthy cluster.
 */
void lending_offer(const struct cluster *cluster, const char *roles, const bool *reserve,
		   uint8_t *flags);
void lending_offer_on_empty(const struct cluster *cluster, uint8_t *flags);

/* Makes overdrawn racks the last choice; or only those of them that no ordinary job uses. */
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
 * Sets `wanted`, and returns true, if the job needs lent nodes; its flags offer them. Any job gets
 * back those of overdrawn slices, if it could then start. The next one gets any that let it start;
 * and it gets the slices made whole even before that, since Slurm can plan only with those.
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
