/* The sizes of a job's segments in rank order, written as "16x2,4": two of 16 nodes, one of 4. */
#ifndef NVL72_RACKS_SEGMENTS_H
#define NVL72_RACKS_SEGMENTS_H

#include <stdbool.h>
#include <stdint.h>

/* `rack_nodes` has the job's nodes in each of its racks. Without `segment`, each is one segment. */
char *segments_describe(const uint32_t *rack_nodes, uint32_t racks, uint32_t segment);

/* Finds a node by its rank. False if the text does not describe a job of `nodes` nodes. */
bool segments_locate(const char *text, uint32_t nodes, uint32_t rank, uint32_t *segment,
		     uint32_t *segment_rank);

#endif
