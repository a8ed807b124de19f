/* The restarts that a job's owner asks for with 'srack restart'. They are kept in the journal. */
#ifndef NVL72_SRACKD_JOBS_WISHES_H
#define NVL72_SRACKD_JOBS_WISHES_H

#include "tools/srackd/slurmctld/requests.h"

/* `without` is the name of a node to leave, or "". jobs/evacuate.c carries it out. */
bool wishes_add(const struct job *job, const char *without, uid_t user, struct diag *diag);

/* Whether this run is to end for one. */
bool wishes_are_open(const struct job *job);

/* How to restart a job that has saved: as its owner wished, off a retired node, or just again. */
struct restart wishes_restart(const struct job *job);

#endif
