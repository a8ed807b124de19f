/* The job options of sbatch, salloc and srun. */
#ifndef NVL72_SPANK_SHARED_OPTIONS_H
#define NVL72_SPANK_SHARED_OPTIONS_H

#include <slurm/spank.h>

#include "common/checkpoint/checkpoint.h"

struct job_options {
	struct checkpoint_options checkpoint;
	char *hook;
	char *restore_hook;
	bool any;	      /* of those above */
	uint32_t gpu_power_w; /* 0: not given */
};

/* Complete once Slurm has processed the options. */
const struct job_options *options_get(void);

int options_register(spank_t spank);

/* In the commands: whether the options make sense together. It says why not. */
bool options_check(void);

/* Differs for different options; the caller frees it. */
char *options_fingerprint(void);

#endif
