/* The order matters: Slurm's headers expect its build settings and its renaming of symbols. */
// clang-format off
#include <config.h>
#include <src/common/slurm_xlator.h>

#include <src/slurmd/slurmstepd/slurmstepd_job.h>
// clang-format on

#include "plugins/spank/stepd/step_record.h"

#define HANDLE_MAGIC 0x00a5a500

/* How Slurm's private struct spank_handle begins, in every release that we build for. */
struct handle {
	int magic;
	void *plugin;
	int phase;
	stepd_step_rec_t *step;
};

static stepd_step_rec_t *record_of(struct spank_handle *spank)
{
	const struct handle *handle = (const struct handle *)spank;

	return handle->magic == HANDLE_MAGIC ? handle->step : NULL;
}

bool step_record_was_killed(struct spank_handle *spank)
{
	const stepd_step_rec_t *step = record_of(spank);

	return step && (step->aborted || (step->node_tasks && step->task[0]->killed_by_cmd));
}

void step_record_abort(struct spank_handle *spank)
{
	stepd_step_rec_t *step = record_of(spank);

	if (step)
		step->aborted = true;
}

const char *step_record_folder(struct spank_handle *spank)
{
	const stepd_step_rec_t *step = record_of(spank);

	return step && step->cwd ? step->cwd : "/";
}

const char *step_record_output(struct spank_handle *spank, int fd)
{
	const stepd_step_rec_t *step = record_of(spank);

	if (!step || !step->node_tasks)
		return "";

	const char *path = fd == STDERR_FILENO ? step->task[0]->efname : step->task[0]->ofname;

	return path ? path : "";
}
