/*
 * What a job is told of its place. Nodes do not know which racks its other nodes are in, nor SPANK
 * which run this is. Slurm starts a job on the last answer that it got, so each replaces these.
 */
#ifndef NVL72_TOPOLOGY_JOB_LAYOUT_H
#define NVL72_TOPOLOGY_JOB_LAYOUT_H

#include "plugins/ctld/racks.h"

void job_layout_set_variables(job_record_t *job, bitstr_t *nodes, uint32_t segment);

/* For switch/nvidia_imex, where the release has a channel for each segment; in entry_25_11.c. */
void job_layout_record_segments(job_record_t *job, bitstr_t *nodes, uint32_t segment);

/* The node list of each segment. */
list_t *job_layout_list_segments(bitstr_t *nodes, uint32_t segment);

#endif
