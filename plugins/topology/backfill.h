/*
 * Keeping backfill's promises. Backfill keeps later jobs off the nodes that it has planned for a
 * waiting job, but not off the spares beside them; a later job on a spare would use up the slice
 * and delay the waiting one. So, for the rest of a backfill cycle, a planned node that is kept from
 * a job counts as in use.
 */
#ifndef NVL72_TOPOLOGY_BACKFILL_H
#define NVL72_TOPOLOGY_BACKFILL_H

#include "plugins/ctld/slurmctld.h"

/* Whether this is backfill asking about some moment, which never starts the job. */
bool backfill_is_asking(const job_record_t *job);

void backfill_note_plan(const job_record_t *job, const bool *chosen);

/* Adds NODE_IN_USE to the nodes that are planned for other jobs and not offered to this one. */
void backfill_add_plans(const job_record_t *job, uint8_t *flags);

#endif
