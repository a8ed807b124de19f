/* The jobs of LendPartitions that have nodes. */
#ifndef NVL72_FAILOVER_LEND_BORROWERS_H
#define NVL72_FAILOVER_LEND_BORROWERS_H

#include "plugins/ctld/racks.h"

#include "common/placement/lending.h"

/* Looks at Slurm's jobs, unless it just has. Not from a hook, which may hold the list of jobs. */
void lend_borrowers_survey(void);
void lend_borrowers_forget(void);

/* As of the last survey. */
const struct borrower *lend_borrowers_list(uint32_t *count);

/* Exchanges chosen lent nodes for those that cost the fewest borrowers. */
void lend_borrowers_choose(const uint8_t *flags, bool *chosen);

#endif
