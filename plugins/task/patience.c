#include "plugins/task/patience.h"

#include <src/common/read_config.h>
#include <src/common/xstring.h>
#include <src/slurmd/slurmstepd/slurmstepd.h>
#include <src/slurmd/slurmstepd/step_terminate_monitor.h>

#include "common/slurm/release.h"

/* slurmd loads the plugin too, and has no such variable. */
#pragma weak step_complete

/* In place of slurmstepd's pause of up to a minute between its tries. */
#define RETRY_S 5

static char *script; /* NULL unless this is the batch step */

/* slurmstepd removes the script just before it reports, and holds the lock while it does. */
static bool is_reporting(void)
{
	if (script)
		return access(script, F_OK) != 0;
	if (pthread_mutex_trylock(&step_complete.lock) != 0)
		return true;
	pthread_mutex_unlock(&step_complete.lock);
	return false;
}

static void *watch_report(void *step)
{
	for (unsigned reporting_s = 0;; sleep(1)) {
		reporting_s = is_reporting() ? reporting_s + 1 : 0;
		if (reporting_s < 2)
			continue;
		release_stop_unkillable_timer(step);
		if (reporting_s % RETRY_S == 0)
			unblock_cut_sleep();
	}
	return NULL;
}

void patience_start(stepd_step_rec_t *step)
{
	pthread_t thread;

	if (step->batch && step->batchdir)
		script = xstrdup_printf("%s/slurm_script", step->batchdir);
	if (pthread_create(&thread, NULL, watch_report, step) == 0)
		pthread_detach(thread);
}
