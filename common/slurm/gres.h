/* Reading GPUs out of the texts in which Slurm lists generic resources. Any text may be NULL. */
#ifndef NVL72_SLURM_GRES_H
#define NVL72_SLURM_GRES_H

#include <stdint.h>

/*
 * How many GPUs a list names: "gpu:8", "gres/gpu:gb200:8,gres/nic:2" or "cpu=4,gres/gpu=64". A
 * count written as "gres/gpu=64" is the total of all types.
 */
uint32_t gres_count_gpus(const char *list);

/* A bit for each of the first 16 GPUs in a list of indexes, such as "0,2-3". */
uint32_t gres_gpu_set(const char *indexes);

/* The same for a job's resources on one node, such as "gpu:gb200:2(IDX:0,3),nic:1(IDX:0)". */
uint32_t gres_gpu_set_in_detail(const char *detail);

#endif
