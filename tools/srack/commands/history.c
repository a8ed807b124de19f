/* srack events, jobs and goodput: what srackd's journal says. */
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/number.h"
#include "tools/srack/cli/command.h"
#include "tools/srack/cli/daemon.h"

#define DEFAULT_EVENTS 50
#define MAX_EVENTS 10000

static double real_of(json_object *row, const char *key)
{
	return json_object_get_double(json_object_object_get(row, key));
}

/* As JSON, the rows go under `key`; without one, there is a single row. */
static int list(json_object *request, bool json, const char *key, const char *heading,
		void (*print_row)(json_object *row))
{
	json_object *rows = daemon_ask(request);

	if (!rows)
		return EXIT_FAILURE;
	if (json && key) {
		json_object *root = json_object_new_object();

		json_object_object_add(root, key, json_object_get(rows));
		command_print_json(root);
	} else if (json) {
		command_print_json(json_object_get(json_object_array_get_idx(rows, 0)));
	} else {
		fputs(heading, stdout);
		for (size_t i = 0; i < json_object_array_length(rows); i++)
			print_row(json_object_array_get_idx(rows, i));
	}
	json_object_put(rows);
	return EXIT_SUCCESS;
}

/* The request with the job that the command line names, if any; NULL on a wrong one. */
static json_object *request_for_job(const char *type, int argc, char **argv)
{
	json_object *request = message_create(type);

	if (argc - optind > 1)
		command_fail(EXIT_USAGE, "give at most one job");
	else if (optind == argc || daemon_name_job(request, argv[optind]))
		return request;
	json_object_put(request);
	return NULL;
}

static void print_event(json_object *row)
{
	time_t time = row_number(row, "time_ms") / 1000;
	char stamp[sizeof("2000-01-01T00:00:00")] = "";
	struct tm parts;

	if (localtime_r(&time, &parts))
		strftime(stamp, sizeof(stamp), "%FT%T", &parts);
	printf("%s  ", stamp);
	command_print_text(row_text(row, "event"), 20);
	command_print_text(row_text(row, "text"), 0);
	if (*row_text(row, "path")) {
		fputs(": ", stdout);
		command_print_text(row_text(row, "path"), 0);
	}
	putchar('\n');
}

static int run_events(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {{"last", required_argument, NULL, 'n'},
						COMMON_OPTIONS};
	uint32_t last = DEFAULT_EVENTS;
	bool json = false;

	while (command_next_option(command, argc, argv, options, &json) != -1) {
		if (!parse_u32(optarg, MAX_EVENTS, &last))
			return command_fail(EXIT_USAGE, "--last=%s is not a number up to %d",
					    optarg, MAX_EVENTS);
	}

	json_object *request = request_for_job("events", argc, argv);

	if (!request)
		return EXIT_USAGE;
	json_put_int(request, "last", last);
	return list(request, json, "events", "TIME                 EVENT               WHAT\n",
		    print_event);
}

/* "-" for no time at all. */
static void print_duration(bool known, int64_t seconds)
{
	char text[32] = "-";

	if (known)
		snprintf(text, sizeof(text), "%d:%02d:%02d", (int)(seconds / 3600),
			 (int)(seconds / 60 % 60), (int)(seconds % 60));
	printf(" %9s", text);
}

static void print_job(json_object *row)
{
	const struct passwd *user = getpwuid((uid_t)row_number(row, "user"));
	const char *checkpoint = row_text(row, "last_checkpoint");
	char *name = alloc_format("%.15s", row_text(row, "name"));

	printf("%-9lld ", (long long)row_number(row, "job_id"));
	command_print_text(name, 16);
	command_print_text(user ? user->pw_name : "?", 10);
	printf(" %-13s %6lld %9lld", row_text(row, "state"), (long long)row_number(row, "gpus"),
	       (long long)row_number(row, "failovers"));
	print_duration(row_number(row, "checkpoint_interval_s"),
		       row_number(row, "checkpoint_interval_s"));
	print_duration(row_number(row, "last_checkpoint_ms"),
		       (wall_ms() - row_number(row, "last_checkpoint_ms")) / 1000);
	fputs("  ", stdout);
	command_print_text(*checkpoint ? checkpoint : "-", 0);
	putchar('\n');
	free(name);
}

static int run_jobs(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {COMMON_OPTIONS};
	bool json = false;

	command_next_option(command, argc, argv, options, &json);
	if (optind < argc)
		return command_fail(EXIT_USAGE, "jobs takes no arguments");
	return list(message_create("jobs"), json, "jobs",
		    "JOB       NAME            USER       STATE           GPUS FAILOVERS  INTERVAL "
		    "SAVED_AGO  CHECKPOINT\n",
		    print_job);
}

static void print_goodput(json_object *row)
{
	if (row_number(row, "job_id"))
		printf("Job %lld: ", (long long)row_number(row, "job_id"));
	else
		printf("Cluster: ");
	printf("goodput %.1f%%\n", 100 * real_of(row, "goodput"));
	printf("  running:       %.2f GPU-hours\n", real_of(row, "running_gpu_hours"));
	printf("  lost work:     %.2f\n", real_of(row, "lost_gpu_hours"));
	printf("  saving:        %.2f, for %lld checkpoints\n", real_of(row, "saving_gpu_hours"),
	       (long long)row_number(row, "checkpoints"));
	printf("  restarting:    %.2f, after %lld interruptions and %lld planned swaps\n",
	       real_of(row, "down_gpu_hours"), (long long)row_number(row, "interruptions"),
	       (long long)row_number(row, "swaps"));
	if (real_of(row, "energy_kwh") > 0)
		printf("  dimmed:        %.2f\n  energy:        %.2f kWh, %.2f of them in the "
		       "GPUs\n",
		       real_of(row, "dimmed_gpu_hours"), real_of(row, "energy_kwh"),
		       real_of(row, "gpu_energy_kwh"));
	if (row_number(row, "interruptions"))
		printf("  %.2f GPU-hours between interruptions\n",
		       real_of(row, "gpu_hours_between_interruptions"));
}

static int run_goodput(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {COMMON_OPTIONS};
	bool json = false;

	command_next_option(command, argc, argv, options, &json);

	json_object *request = request_for_job("goodput", argc, argv);

	if (!request)
		return EXIT_USAGE;
	return list(request, json, NULL, "", print_goodput);
}

const struct command events_command = {
	"events",
	"list faults, swaps, checkpoints and alarms",
	"Usage: srack events [--json] [--last=N] [JOB]\n\n"
	"Lists the journal's latest events, 50 unless told, or those of one job.\n",
	run_events,
};

const struct command jobs_command = {
	"jobs",
	"list running jobs with their failovers and checkpoints",
	"Usage: srack jobs [--json]\n\nLists the jobs that run or are failing over.\n",
	run_jobs,
};

const struct command goodput_command = {
	"goodput",
	"show how much of the GPUs' time made progress",
	"Usage: srack goodput [--json] [JOB]\n\n"
	"Shows goodput, lost work and GPU-hours between interruptions, of a job or the cluster.\n",
	run_goodput,
};
