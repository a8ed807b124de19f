/*
 * slurmctld's report on the racks, which srack and srackd read. It is two JSON texts, the layout
 * and the state, behind the reply to 'scontrol show topology'.
 */
#ifndef NVL72_RACKS_REPORT_H
#define NVL72_RACKS_REPORT_H

#include "common/racks/cluster.h"

#define REPORT_MAGIC 0x4e564c37U

/* What the topology plugin leaves in a client's topo_info->data. */
struct topology_reply {
	uint32_t magic;
	void *blocks; /* what Slurm's plugin made */
	char *layout; /* NULL if the controller sent no report */
	char *state;
};

/* A failover under way: the nodes that its job lost, and those that are held for its restart. */
struct hold {
	uint32_t job_id; /* 0 under PrivateData=jobs */
	uint32_t age_ms;
	struct names failed;
	struct names held;
};

/* Slurm before 26.05 tells no client a job's --segment. */
#define REPORT_SEGMENTS 4096

struct job_segment {
	uint32_t job_id; /* 0: none */
	uint32_t segment;
};

/* What changes while the controller runs. */
struct rack_state {
	/* An enum role for each node; spares still show as idle. NULL under PrivateData=nodes. */
	char *roles;
	bool *kept; /* for each rack: some partition's last, so never reserve */
	struct hold *holds;
	uint32_t hold_count;
	struct names full_rack_partitions;
	struct names lend_partitions;
	char *segments; /* " job:segment" for recent jobs; may be NULL */
};

void rack_state_take_partitions(struct rack_state *state, const struct config *config);
void rack_state_take_segments(struct rack_state *state,
			      const struct job_segment segments[REPORT_SEGMENTS]);
bool rack_state_find_segment(const struct rack_state *state, uint32_t job_id, uint32_t *segment);
void rack_state_clear(struct rack_state *state);

/* The caller frees the texts. */
char *report_encode_layout(const struct cluster *cluster);
char *report_encode_state(const struct cluster *cluster, const struct rack_state *state);

/* These return NULL or false for a text that this version cannot read. */
struct cluster *report_decode_layout(const char *text);
bool report_decode_state(const struct cluster *cluster, const char *text, struct rack_state *state);

#endif
