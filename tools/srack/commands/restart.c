/* srack restart: a restart in place, for the job's owner. */
#include "tools/srack/cli/command.h"
#include "tools/srack/cli/daemon.h"

static int run_restart(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {{"without", required_argument, NULL, 'w'},
						COMMON_OPTIONS};
	const char *without = NULL;
	bool json = false;

	while (command_next_option(command, argc, argv, options, &json) != -1) {
		if (without || !*optarg)
			return command_fail(EXIT_USAGE, "--without takes one node, once");
		without = optarg;
	}
	if (argc - optind != 1)
		return command_fail(EXIT_USAGE, "give one job, as in 'srack restart 12'");

	json_object *request = message_create("restart");

	if (without)
		json_put_string(request, "without", without);
	if (daemon_name_job(request, argv[optind]))
		return daemon_command(
			request, json,
			"Restarting; a job that can be asked for a checkpoint saves first.");
	json_object_put(request);
	return EXIT_USAGE;
}

const struct command restart_command = {
	"restart",
	"restart a job on its own nodes, or without one of them",
	"Usage: srack restart [--json] JOB [--without NODE]\n\n"
	"Asks the job for a checkpoint if it can, and restarts it in place with the same end "
	"time.\n"
	"With --without, a spare takes that node's place; the node stays in service. For the "
	"job's\n"
	"owner, once a minute.\n",
	run_restart,
};
