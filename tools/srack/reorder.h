/* Whether slurmctld, started on these files, would give a running job's nodes another order. */
#ifndef SRACK_REORDER_H
#define SRACK_REORDER_H

#include "common/blocks.h"
#include "tools/srack/site.h"

/* Warns of such jobs. `gathers` says whether the suite's topology plugin would run. */
void reorder_check(const struct site *site, const struct blocks *blocks, bool gathers,
		   struct diag *diag);

#endif
