/* The order in which Slurm numbers its nodes, which is also the order of a job's ranks. */
#ifndef NVL72_RACKS_RANK_ORDER_H
#define NVL72_RACKS_RANK_ORDER_H

#include "common/config/blocks.h"

/*
 * A sort key for each of the nodes; the caller frees them. Nodes go by name, as in Slurm, except
 * that each block is gathered where its first node stands. `blocks` may be NULL. The low 16 bits
 * of a key are the node's place by name.
 */
uint32_t *rank_order_keys(const struct names *nodes, const struct blocks *blocks);

#endif
