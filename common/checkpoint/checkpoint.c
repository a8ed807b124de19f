#include "common/checkpoint/checkpoint.h"

#include <ctype.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/duration.h"
#include "common/base/number.h"

#define SHORTEST_AUTO_S 60
#define LIMIT_MARGIN_S 10

/* Each more multiplies the folders that are read, every few seconds. */
#define MOST_WILD_PARTS 3

/* A cluster without a history counts as having had one interruption in this long. */
#define ASSUMED_GPU_HOURS 47000.0
#define ASSUMED_COST_S 60.0
#define ASSUMED_RESTART_S 60.0

static const struct profile {
	const char *name;
	uint32_t signal;
	enum after_saving after_saving;
} profiles[] = {
	{"lightning", SIGUSR1, AFTER_SAVING_REQUEUES},
	{"submitit", SIGUSR2, AFTER_SAVING_REQUEUES},
	{"megatron", SIGTERM, AFTER_SAVING_EXITS},
	{"huggingface", SIGTERM, AFTER_SAVING_EXITS},
};

static const char *const reason_names[] = {"",		 "interval",   "manual",
					   "time-limit", "preemption", "swap"};

const char *checkpoint_reason_name(enum checkpoint_reason why)
{
	return reason_names[why];
}

enum checkpoint_reason checkpoint_reason_named(const char *name)
{
	for (size_t why = 0; why < ARRAY_COUNT(reason_names); why++) {
		if (strcmp(name, reason_names[why]) == 0)
			return (enum checkpoint_reason)why;
	}
	return WHY_NONE;
}

bool checkpoint_parse_signal(const char *text, struct checkpoint_options *options,
			     struct diag *diag)
{
	const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
	uint32_t number = 0;

	if (!parse_u32(text, (uint32_t)SIGRTMAX, &number)) {
		for (int i = 1; i < SIGRTMIN; i++) {
			if (sigabbrev_np(i) && strcasecmp(sigabbrev_np(i), name) == 0)
				number = (uint32_t)i;
		}
	}
	options->signal = number;
	if (number && number != SIGKILL && number != SIGSTOP)
		return true;
	return diag_fail(
		diag,
		"--checkpoint-signal=%.40s is not a signal that a program can handle, such as "
		"USR1 or TERM",
		text);
}

static bool parse_time(const char *option, const char *text, uint32_t *seconds, struct diag *diag)
{
	*seconds = duration_parse(text);
	if (*seconds)
		return true;
	return diag_fail(diag, "--checkpoint-%s=%.40s is not " DURATION_FORMS, option, text);
}

bool checkpoint_parse_interval(const char *text, struct checkpoint_options *options,
			       struct diag *diag)
{
	options->interval_s = INTERVAL_AUTO;
	if (strcasecmp(text, "auto") == 0)
		return true;
	return parse_time("interval", text, &options->interval_s, diag);
}

bool checkpoint_parse_timeout(const char *text, struct checkpoint_options *options,
			      struct diag *diag)
{
	return parse_time("timeout", text, &options->timeout_s, diag);
}

bool checkpoint_parse_profile(const char *text, struct checkpoint_options *options,
			      struct diag *diag)
{
	for (const struct profile *p = profiles; p < profiles + ARRAY_COUNT(profiles); p++) {
		if (strcasecmp(p->name, text) == 0) {
			if (!options->signal)
				options->signal = p->signal;
			options->after_saving = p->after_saving;
			options->is_megatron = strcmp(p->name, "megatron") == 0;
			return true;
		}
	}
	return diag_fail(
		diag,
		"unknown --checkpoint-profile=%.40s; the profiles are lightning, submitit, "
		"megatron and huggingface",
		text);
}

bool checkpoint_watch_check(const char *pattern, struct diag *diag)
{
	uint32_t wild_parts = 0;

	if (!*pattern)
		return diag_fail(diag, "--checkpoint-watch needs a pattern, such as 'ckpt/*.pt'");
	for (const char *c = pattern; (c = strpbrk(c, "*?[")); c += strcspn(c, "/"))
		wild_parts++;
	if (wild_parts > MOST_WILD_PARTS)
		return diag_fail(
			diag,
			"--checkpoint-watch may have wildcards in at most %d parts of its path",
			MOST_WILD_PARTS);
	return checkpoint_path_check(pattern, diag);
}

bool checkpoint_can_ask(const struct checkpoint_options *options)
{
	return options->signal || options->has_hook;
}

bool checkpoint_options_check(const struct checkpoint_options *options, struct diag *diag)
{
	if (options->interval_s && options->after_saving != AFTER_SAVING_CONTINUES)
		return diag_fail(
			diag,
			"--checkpoint-interval does not go with this --checkpoint-profile: the "
			"program stops each time that it is asked to save; use its own periodic "
			"checkpoints");
	if ((options->interval_s || options->timeout_s) && !checkpoint_can_ask(options))
		return diag_fail(
			diag,
			"--checkpoint-%s needs --checkpoint-signal or --checkpoint-hook, to ask "
			"for the checkpoint with",
			options->interval_s ? "interval" : "timeout");
	return true;
}

uint32_t checkpoint_timeout_s(const struct checkpoint_options *options)
{
	return options->timeout_s ? options->timeout_s : CHECKPOINT_DEFAULT_TIMEOUT_S;
}

bool checkpoint_path_check(const char *path, struct diag *diag)
{
	if (strlen(path) >= CHECKPOINT_PATH_MAX)
		return diag_fail(diag, "a checkpoint's path may have at most %d bytes",
				 CHECKPOINT_PATH_MAX - 1);
	for (const char *c = path; *c; c++) {
		if (iscntrl((unsigned char)*c))
			return diag_fail(diag,
					 "a checkpoint's path may have no control characters");
	}
	return true;
}

void checkpoint_options_put(json_object *object, const struct checkpoint_options *options)
{
	json_put_int(object, "signal", options->signal);
	json_put_int(object, "interval_s", options->interval_s);
	json_put_int(object, "timeout_s", options->timeout_s);
	json_put_int(object, "after_saving", options->after_saving);
	json_put_bool(object, "has_hook", options->has_hook);
	json_put_bool(object, "is_megatron", options->is_megatron);
	restart_options_put(object, &options->restart);
}

struct checkpoint_options checkpoint_options_read(json_object *object, bool *ok)
{
	return (struct checkpoint_options){
		.signal = json_read_u32(object, "signal", ok),
		.interval_s = json_read_u32(object, "interval_s", ok),
		.timeout_s = json_read_u32(object, "timeout_s", ok),
		.after_saving =
			min_u32(json_read_u32(object, "after_saving", ok), AFTER_SAVING_EXITS),
		.has_hook = json_read_bool(object, "has_hook", ok),
		.is_megatron = json_read_bool(object, "is_megatron", &(bool){true}),
		.restart = restart_options_read(object),
	};
}

double checkpoint_daly_s(double cost_s, double between_interruptions_s, double restart_s)
{
	if (cost_s >= between_interruptions_s / 2)
		return between_interruptions_s;
	return sqrt(2 * cost_s * (between_interruptions_s + restart_s)) - cost_s;
}

uint32_t checkpoint_interval_s(const struct checkpoint_options *options,
			       const struct checkpoint_history *history)
{
	if (options->interval_s != INTERVAL_AUTO)
		return options->interval_s;

	double gpu_hours = (ASSUMED_GPU_HOURS + history->cluster_gpu_hours) /
			   (1.0 + history->cluster_interruptions);
	double between_s = gpu_hours * 3600 / max_u32(history->gpus, 1);
	double cost_s = history->cost_s > 0 ? history->cost_s : ASSUMED_COST_S;
	double restart_s = history->restart_s > 0 ? history->restart_s : ASSUMED_RESTART_S;
	double interval_s = checkpoint_daly_s(cost_s, between_s, restart_s);

	return (uint32_t)fmin(fmax(interval_s, SHORTEST_AUTO_S), DURATION_LONGEST_S);
}

int64_t checkpoint_before_limit(const struct checkpoint_options *options, int64_t start,
				int64_t end)
{
	int64_t lead = checkpoint_timeout_s(options) + LIMIT_MARGIN_S, half = (end - start) / 2;

	if (lead > half)
		lead = half;
	return end - lead;
}
