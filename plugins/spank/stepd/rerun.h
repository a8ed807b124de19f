/* Finding, in a batch job's output, whether Megatron wants to repeat a step on another GPU. */
#ifndef NVL72_SPANK_STEPD_RERUN_H
#define NVL72_SPANK_STEPD_RERUN_H

#include <slurm/spank.h>

#include "plugins/spank/stepd/owner.h"

/*
 * `status` is the script's, as waitpid() gives it. Returns the host that Megatron doubts, "" if it
 * names none, or NULL if it wants no such thing. It waits a few seconds at most. Call it once.
 */
const char *rerun_find_host(spank_t spank, const struct identity *owner, int status);

#endif
