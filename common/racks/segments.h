/*
 * Writing and reading NVL72_SEGMENT_NODES, the sizes of a job's segments in rank order. "16x2,4" is
 * two segments of 16 nodes, then one of 4.
 */
#ifndef NVL72_RACKS_SEGMENTS_H
#define NVL72_RACKS_SEGMENTS_H

#include <stdbool.h>
#include <stdint.h>

/*
 * The text for a job that has `rack_nodes[r]` nodes in each of its racks; the caller frees it. If
 * `segment` is 0, the nodes of one rack count as one segment.
 */
char *segments_describe(const uint32_t *rack_nodes, uint32_t racks, uint32_t segment);

/* Finds a node by its rank. False if the text does not describe a job of `nodes` nodes. */
bool segments_locate(const char *text, uint32_t nodes, uint32_t rank, uint32_t *segment,
		     uint32_t *segment_rank);

#endif
