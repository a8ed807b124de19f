/* srack checkpoint: asks a job for one, or confirms one. */
#include <stdlib.h>

#include "common/checkpoint/checkpoint.h"
#include "common/slurm/environment.h"
#include "tools/srack/cli/command.h"
#include "tools/srack/cli/daemon.h"

static int confirm(const char *path, bool json)
{
	uint32_t job_id = 0, run = 0;
	struct diag diag = {0};

	if (!environment_number("SLURM_JOB_ID", &job_id))
		return command_fail(EXIT_USAGE,
				    "--done is for a job to run: SLURM_JOB_ID is not set");
	if (!checkpoint_path_check(path, &diag))
		return command_fail(EXIT_USAGE, "%s", diag.error);

	json_object *request = message_create("confirm");

	json_put_int(request, "job_id", job_id);
	json_put_string(request, "path", path);
	if (environment_number(ENV_RUN, &run))
		json_put_int(request, "run", run);
	return daemon_command(request, json, NULL);
}

static int run_checkpoint(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {{"done", no_argument, NULL, 'd'}, COMMON_OPTIONS};
	bool json = false, done = false;

	while (command_next_option(command, argc, argv, options, &json) != -1)
		done = true;
	if (done && argc - optind <= 1)
		return confirm(optind < argc ? argv[optind] : "", json);
	if (done || argc - optind != 1)
		return command_fail(EXIT_USAGE, "give one job, or --done and at most one path");

	json_object *request = message_create("checkpoint");

	if (daemon_name_job(request, argv[optind]))
		return daemon_command(request, json,
				      "Asked; 'srack jobs' shows when it has saved.");
	json_object_put(request);
	return EXIT_USAGE;
}

const struct command checkpoint_command = {
	"checkpoint",
	"ask a job for a checkpoint, or confirm one",
	"Usage: srack checkpoint [--json] JOB\n"
	"       srack checkpoint [--json] --done [PATH]\n\n"
	"The first asks a running job to save. The second is for the job to run once a checkpoint\n"
	"is complete; after a restart it finds PATH in " ENV_LAST_CHECKPOINT ".\n",
	run_checkpoint,
};
