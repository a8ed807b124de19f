/*
 * Spreading a job's nodes over a given set of racks. common/placement/plan.h decides which sets to
 * try.
 */
#ifndef NVL72_PLACEMENT_FILL_H
#define NVL72_PLACEMENT_FILL_H

#include "common/placement/capacity.h"

/* A rack that the job might use. */
struct candidate {
	struct rack_offer offer;
	uint32_t fabric;
	uint32_t pool;
	uint32_t slice_nodes;
	uint32_t zone;	     /* the set of racks that it is tried with */
	uint32_t neighbours; /* capacity of its BlockSizes group one level down */
	uint32_t take;	     /* the result: how many nodes it gives */
};

struct fill_request {
	uint32_t nodes;
	uint32_t segment; /* 0: none */
	uint32_t max_racks;
	uint32_t max_per_rack;
	const uint32_t *quota; /* for each pool */
	uint32_t pool_count;
	const bool *in_fabric; /* NULL: any */
};

/* Lower is better, field by field. */
struct fill_cost {
	uint64_t racks; /* 0 for a job with segments, which packs instead */
	uint64_t weight;
	uint64_t slices_broken;
	uint64_t left_in_racks;
	uint64_t left_in_zone;
};

struct fill_result {
	uint32_t placed; /* the request's nodes, or else the most that would fit */
	struct fill_cost cost;
};

/* Sorts by zone, and within a zone as fill_racks() needs them. */
void fill_sort(struct candidate *candidates, uint32_t count);

/* Sets every candidate's `take`. The candidates must be sorted by fill_sort(). */
struct fill_result fill_racks(struct candidate *candidates, uint32_t count,
			      const struct fill_request *request);

bool fill_is_cheaper(const struct fill_cost *a, const struct fill_cost *b);

#endif
