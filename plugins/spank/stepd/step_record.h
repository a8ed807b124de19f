/* What SPANK does not tell of a step, from slurmstepd's own record of it. */
#ifndef NVL72_SPANK_STEPD_STEP_RECORD_H
#define NVL72_SPANK_STEPD_STEP_RECORD_H

#include <stdbool.h>

/* A spank_t points to it. SPANK's header and Slurm's private ones cannot be included together. */
struct spank_handle;

/* Whether Slurm has killed its tasks, as when the job is cancelled or requeued. */
bool step_record_was_killed(struct spank_handle *spank);

/* The step then ends as an aborted one does, without a report to slurmctld. */
void step_record_abort(struct spank_handle *spank);

/* The step's working folder. */
const char *step_record_folder(struct spank_handle *spank);

/* The file of a batch script's standard output or error; "" if it is not known. */
const char *step_record_output(struct spank_handle *spank, int fd);

#endif
