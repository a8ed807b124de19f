/* srack size: how many racks a number of working GPUs takes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/json.h"
#include "common/base/number.h"
#include "common/config/platform.h"
#include "common/config/reserve.h"
#include "tools/srack/cli/command.h"

#define MAX_GPUS 100000000
#define DEFAULT_RESERVE "2%"

struct arguments {
	uint32_t gpus;
	const struct platform *platform;
	uint32_t slice_nodes;
	struct reserve_policy reserve;
};

static void print_size(const struct arguments *arguments, bool json)
{
	const struct platform *platform = arguments->platform;
	uint64_t slice_gpus = (uint64_t)arguments->slice_nodes * platform->gpus_per_node;
	uint64_t rack_gpus = (uint64_t)platform->nodes * platform->gpus_per_node;
	uint32_t slices = divide_up(arguments->gpus, slice_gpus);
	uint32_t racks = reserve_racks_needed(arguments->reserve, slices);

	if (json) {
		json_object *root = json_object_new_object();

		json_put_string(root, "platform", platform->name);
		json_put_int(root, "working_gpus", arguments->gpus);
		json_put_int(root, "slices", slices);
		json_put_int(root, "reserve_racks", racks - slices);
		json_put_int(root, "racks", racks);
		json_put_int(root, "nodes", (int64_t)racks * platform->nodes);
		json_put_int(root, "gpus", (int64_t)(racks * rack_gpus));
		command_print_json(root);
		return;
	}
	printf("%s GPUs need %s %s rack%s: %s GPUs on %s nodes.\n",
	       command_grouped(arguments->gpus).text, command_grouped(racks).text, platform->name,
	       racks == 1 ? "" : "s", command_grouped(racks * rack_gpus).text,
	       command_grouped((uint64_t)racks * platform->nodes).text);
	printf("  slices:  %s, of %s GPUs each\n", command_grouped(slices).text,
	       command_grouped(slice_gpus).text);
	printf("  spares:  %s GPUs beside them\n",
	       command_grouped(slices * (rack_gpus - slice_gpus)).text);
	printf("  reserve: %s rack%s\n", command_grouped(racks - slices).text,
	       racks - slices == 1 ? "" : "s");
}

static int run_size(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{"platform", required_argument, NULL, 'p'},
		{"reserve", required_argument, NULL, 'r'},
		{"slice-nodes", required_argument, NULL, 's'},
		COMMON_OPTIONS,
	};
	const char *platform = platform_default()->name, *reserve = DEFAULT_RESERVE, *slice = NULL;
	struct arguments arguments = {0};
	bool json = false;

	for (int option;
	     (option = command_next_option(command, argc, argv, options, &json)) != -1;) {
		if (option == 'p')
			platform = optarg;
		else if (option == 'r')
			reserve = optarg;
		else
			slice = optarg;
	}
	if (optind != argc - 1)
		return command_fail(EXIT_USAGE,
				    "give one number of GPUs, as in 'srack size 32768'");
	if (!command_parse_grouped(argv[optind], MAX_GPUS, &arguments.gpus))
		return command_fail(EXIT_USAGE, "'%s' is not a number of GPUs from 1 to %s",
				    argv[optind], command_grouped(MAX_GPUS).text);
	arguments.platform = platform_find(platform);
	if (!arguments.platform)
		return command_fail(EXIT_USAGE, "unknown platform '%s'; the platforms are %s",
				    platform, PLATFORM_NAMES);
	if (!reserve_parse(reserve, &arguments.reserve))
		return command_fail(
			EXIT_USAGE,
			"--reserve=%s is neither a count, such as 3, nor a share, such as 2%%",
			reserve);
	arguments.slice_nodes = arguments.platform->slice_nodes;
	if (slice && (!parse_u32(slice, arguments.platform->nodes, &arguments.slice_nodes) ||
		      !arguments.slice_nodes))
		return command_fail(EXIT_USAGE, "--slice-nodes=%s is not from 1 to %u, a %s rack",
				    slice, arguments.platform->nodes, arguments.platform->name);
	print_size(&arguments, json);
	return EXIT_SUCCESS;
}

const struct command size_command = {
	"size",
	"work out how many racks a number of working GPUs takes",
	"Usage: srack size [OPTIONS] GPUS\n\n"
	"Works out the racks, with spares and reserve, that keep GPUS at work.\n\n"
	"  --platform=NAME     " PLATFORM_NAMES " (default gb200)\n"
	"  --reserve=N|N%      reserve racks, as a count or a share (default " DEFAULT_RESERVE ")\n"
	"  --slice-nodes=N     nodes of a rack in ordinary use (default: those of 64 GPUs)\n"
	"  --json              print JSON\n",
	run_size,
};
