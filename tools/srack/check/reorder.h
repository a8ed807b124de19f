/* Checking whether a restart of slurmctld would change the rank order of running jobs. */
#ifndef NVL72_SRACK_CHECK_REORDER_H
#define NVL72_SRACK_CHECK_REORDER_H

#include "common/config/blocks.h"
#include "tools/srack/check/slurm_conf.h"

/* Warns of such jobs. `gathers` says whether the suite's topology plugin would run. */
void reorder_check(const struct site *site, const struct blocks *blocks, bool gathers,
		   struct diag *diag);

#endif
