/* Keeps the list of borrowers: the jobs of LendPartitions that have nodes now. */
#ifndef NVL72_FAILOVER_LEND_BORROWERS_H
#define NVL72_FAILOVER_LEND_BORROWERS_H

#include "plugins/ctld/racks.h"

#include "common/placement/lending.h"

/*
 * Updates the list from Slurm's jobs, unless it has just done so. Do not call it from a hook, where
 * Slurm may have locked its list of jobs.
 */
void lend_borrowers_survey(void);
void lend_borrowers_forget(void);

/* The borrowers that the last survey found. */
const struct borrower *lend_borrowers_list(uint32_t *count);

/* Exchanges chosen lent nodes for those that cost the fewest borrowers. */
void lend_borrowers_choose(const uint8_t *flags, bool *chosen);

#endif
