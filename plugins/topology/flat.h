/* Has Slurm's flat topology plugin count out a job's CPUs and GPUs on the nodes that we chose. */
#ifndef NVL72_TOPOLOGY_FLAT_H
#define NVL72_TOPOLOGY_FLAT_H

#include "plugins/ctld/slurmctld.h"

/*
 * Asks for exactly the nodes of the bitmap. On success they are eval's answer. Otherwise eval is as
 * it was, and the bitmap is left with the nodes that the job cannot use, if the fault is theirs.
 */
bool flat_take_exactly(topology_eval_t *eval, bitstr_t *nodes);

/* Lets the flat plugin choose up to `most` nodes of the bitmap. On failure eval is as it was. */
bool flat_choose_among(topology_eval_t *eval, bitstr_t *nodes, uint32_t most);

/* Has another plugin choose among these nodes, as if there were no others. */
bool flat_delegate(topology_eval_t *eval, bitstr_t *nodes, int (*plugin)(topology_eval_t *eval));

#endif
