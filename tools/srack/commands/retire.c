/* srack retire: a planned swap, by hand. */
#include "tools/srack/cli/command.h"
#include "tools/srack/cli/daemon.h"

static int run_retire(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{"reason", required_argument, NULL, 'r'},
		{"undo", no_argument, NULL, 'u'},
		COMMON_OPTIONS,
	};
	const char *reason = "by an operator";
	bool json = false, undo = false;

	for (int option;
	     (option = command_next_option(command, argc, argv, options, &json)) != -1;) {
		if (option == 'u')
			undo = true;
		else if (option == 'r')
			reason = optarg;
	}
	if (argc - optind != 1)
		return command_fail(EXIT_USAGE,
				    "give one list of nodes, such as n0003 or n[0003-0004]");

	json_object *request = message_create("retire");

	json_put_string(request, "nodes", argv[optind]);
	json_put_string(request, "reason", reason);
	json_put_bool(request, "undo", undo);
	if (undo)
		return daemon_command(request, json,
				      "Checking; each node returns as a spare once it passes.");
	return daemon_command(request, json,
			      "Retiring; each job moves to a spare after a checkpoint.");
}

const struct command retire_command = {
	"retire",
	"move a node's jobs to a spare, after a checkpoint",
	"Usage: srack retire [--json] [--reason=TEXT] NODES\n"
	"       srack retire [--json] --undo NODES\n\n"
	"Drains the nodes, has their jobs save, and swaps in spares. With --undo, checks\n"
	"nodes that srackd took out, and returns those that pass. For root and SlurmUser.\n",
	run_retire,
};
