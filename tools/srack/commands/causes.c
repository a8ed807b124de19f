/* srack causes: what has interrupted jobs, and what that has cost. */
#include <stdio.h>
#include <stdlib.h>

#include "tools/srack/cli/command.h"
#include "tools/srack/cli/rows.h"

static void print_causes(json_object *totals, json_object *causes)
{
	puts("CAUSE          INTERRUPTIONS  SWAPS  LOST_GPU_HOURS");
	for (size_t i = 0; i < json_object_array_length(causes); i++) {
		json_object *row = json_object_array_get_idx(causes, i);

		command_print_text(row_text(row, "cause"), 14);
		printf(" %13lld %6lld %15.2f\n", (long long)row_number(row, "interruptions"),
		       (long long)row_number(row, "swaps"), row_real(row, "lost_gpu_hours"));
	}
	printf("\n%lld interruptions in %.2f GPU-hours: %.2f a day for each 8,000 GPUs.\n",
	       (long long)row_number(totals, "interruptions"),
	       row_real(totals, "running_gpu_hours"),
	       row_real(totals, "interruptions_a_day_per_8000_gpus"));
}

static int run_causes(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {COMMON_OPTIONS};
	bool json = false;

	command_next_option(command, argc, argv, options, &json);
	if (optind < argc)
		return command_fail(EXIT_USAGE, "causes takes no arguments");

	json_object *rows = daemon_ask(message_create("causes"));

	if (!rows)
		return EXIT_FAILURE;

	json_object *totals = json_object_get(json_object_array_get_idx(rows, 0));

	json_object_array_del_idx(rows, 0, 1);
	json_object_object_add(totals, "causes", rows);
	if (json)
		command_print_json(json_object_get(totals));
	else
		print_causes(totals, rows);
	json_object_put(totals);
	return EXIT_SUCCESS;
}

const struct command causes_command = {
	"causes",
	"show what has interrupted jobs, and what each cause has cost",
	"Usage: srack causes [--json]\n\n"
	"Lists the journal's interruptions and swaps by cause, the most costly first.\n",
	run_causes,
};
