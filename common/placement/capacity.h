/*
 * Counting what the racks can give a job, under two rules. A rack has at most its slice in use, and
 * its other nodes are spares. A pool, the racks of one fabric and platform, keeps its reserve racks
 * idle.
 */
#ifndef NVL72_PLACEMENT_CAPACITY_H
#define NVL72_PLACEMENT_CAPACITY_H

#include "common/racks/cluster.h"

/* What is known of a node, for one job. */
enum node_flag {
	NODE_OFFERED = 1 << 0,	    /* the job could have it now */
	NODE_REQUIRED = 1 << 1,	    /* the job must have it */
	NODE_IN_USE = 1 << 2,	    /* it counts against its rack's slice; it may be offered too */
	NODE_ELIGIBLE = 1 << 3,	    /* the job could have it on an empty, healthy cluster */
	NODE_IN_PARTITION = 1 << 4, /* it is in the job's partition */
	NODE_LAST_RACK = 1 << 5,    /* its rack is some partition's only one, so never reserve */
	NODE_PREVIOUS = 1 << 6,	    /* the job had it before its failover */
	NODE_LENT = 1 << 7, /* only borrowers use it; if it is offered, they would have to go */
};

/* Sets NODE_IN_USE or NODE_LENT in each node's flags, as its enum role in `roles` says. */
void capacity_add_role_flags(const struct cluster *cluster, const char *roles, uint8_t *flags);

/* The cluster's nodes as one job sees them: an entry for each in both arrays. */
struct node_view {
	const uint8_t *flags;
	const uint64_t *weights; /* lighter nodes go first; NULL if all are equal */
};

/* Whose nodes a survey counts. */
enum survey_time {
	SURVEY_NOW,   /* offered nodes, beside those in use */
	SURVEY_EMPTY, /* eligible nodes, with nothing in use */
};

struct rack_offer {
	uint32_t rack;
	uint32_t capacity; /* the most nodes that the job can take here */
	uint32_t unlent;   /* and the most without a lent one */
	uint32_t required;
	uint64_t weight; /* of its lightest node */
	bool open;	 /* in use already, so taking it costs the pool nothing */
};

/* What all the racks can give one job. */
struct survey {
	struct rack_offer *offers; /* racks that have something to give, in order */
	uint32_t count;
	uint32_t *quota; /* for each pool, the racks that may still be opened */
	bool blocked;	 /* a required node is not to be had */
};

/* With `full_rack`, spares count as part of the slice. */
struct survey capacity_survey(const struct cluster *cluster, struct node_view view,
			      enum survey_time time, bool full_rack);
void capacity_clear_survey(struct survey *survey);

/* Picks `count` nodes of a rack into `chosen`: at most its capacity in a SURVEY_NOW. */
void capacity_choose_nodes(const struct rack *rack, struct node_view view, bool full_rack,
			   uint32_t count, bool *chosen);

/* Sets `allowed` for offered nodes that a job can all take at once, and keep both rules. */
void capacity_allow_most(const struct cluster *cluster, struct node_view view, bool full_rack,
			 bool *allowed);

#endif
