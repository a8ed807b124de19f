/*
 * Keeps later jobs from delaying a job for which the backfill scheduler has planned a start.
 *
 * Backfill keeps later jobs off the nodes that it has planned, but not off the spares beside them.
 * A later job on a spare would use up the rack's slice. So, for the rest of a backfill cycle, a
 * planned node that is kept from a job counts as in use.
 */
#ifndef NVL72_TOPOLOGY_BACKFILL_H
#define NVL72_TOPOLOGY_BACKFILL_H

#include "plugins/ctld/slurmctld.h"

/* Whether this is backfill asking about some moment, which never starts the job. */
bool backfill_is_asking(const job_record_t *job);

/* Remembers, for the rest of this backfill cycle, the nodes that were planned for the job. */
void backfill_note_plan(const job_record_t *job, const bool *chosen);

/* Adds NODE_IN_USE to the nodes that are planned for other jobs and not offered to this one. */
void backfill_add_plans(const job_record_t *job, uint8_t *flags);

#endif
