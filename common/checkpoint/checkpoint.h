/* A job's --checkpoint-* options: reading them, and working out when a checkpoint is due. */
#ifndef NVL72_CHECKPOINT_CHECKPOINT_H
#define NVL72_CHECKPOINT_CHECKPOINT_H

#include "common/base/diag.h"
#include "common/base/json.h"
#include "common/config/restart_on.h"

#define CHECKPOINT_DEFAULT_TIMEOUT_S 300
#define CHECKPOINT_PATH_MAX 4096
#define INTERVAL_AUTO UINT32_MAX

/* Why a job is asked for a checkpoint, in order of urgency. */
enum checkpoint_reason {
	WHY_NONE,
	WHY_INTERVAL,
	WHY_MANUAL,
	WHY_TIME_LIMIT,
	WHY_PREEMPTION,
	WHY_SWAP
};

/* The words that hooks and the journal use. An unknown one is WHY_NONE. */
const char *checkpoint_reason_name(enum checkpoint_reason why);
enum checkpoint_reason checkpoint_reason_named(const char *name);

/* What a program does once it has saved. */
enum after_saving {
	AFTER_SAVING_CONTINUES,
	AFTER_SAVING_REQUEUES, /* runs 'scontrol requeue' on itself */
	AFTER_SAVING_EXITS,    /* with status 0 */
};

/* All zero for a job that gave none. */
struct checkpoint_options {
	uint32_t signal;
	uint32_t interval_s;
	uint32_t timeout_s;
	enum after_saving after_saving;
	bool has_hook;
	bool is_megatron;
	struct restart_options restart;
};

/* Each reads one option's value; a profile's signal yields to --checkpoint-signal. */
bool checkpoint_parse_signal(const char *text, struct checkpoint_options *options,
			     struct diag *diag);
bool checkpoint_parse_interval(const char *text, struct checkpoint_options *options,
			       struct diag *diag);
bool checkpoint_parse_timeout(const char *text, struct checkpoint_options *options,
			      struct diag *diag);
bool checkpoint_parse_profile(const char *text, struct checkpoint_options *options,
			      struct diag *diag);

/* Checks the pattern of --checkpoint-watch. */
bool checkpoint_watch_check(const char *pattern, struct diag *diag);

/* Whether the options make sense together. */
bool checkpoint_options_check(const struct checkpoint_options *options, struct diag *diag);

/* Whether the job gave a signal or a hook with which to ask it for a checkpoint. */
bool checkpoint_can_ask(const struct checkpoint_options *options);
uint32_t checkpoint_timeout_s(const struct checkpoint_options *options);

/*
 * Checks the path that a job reports for its checkpoint: it must be one line without control
 * characters, short enough for the environment. It may be empty.
 */
bool checkpoint_path_check(const char *path, struct diag *diag);

void checkpoint_options_put(json_object *object, const struct checkpoint_options *options);
struct checkpoint_options checkpoint_options_read(json_object *object, bool *ok);

/*
 * Daly's best time between checkpoints, sqrt(2 d (M + R)) - d, for a cost d, a time between
 * interruptions M and a restart R. It is M if the cost is over half of M.
 */
double checkpoint_daly_s(double cost_s, double between_interruptions_s, double restart_s);

/* What has been measured; zero where nothing has. */
struct checkpoint_history {
	uint32_t gpus;
	double cost_s;
	double restart_s;
	double cluster_gpu_hours;
	uint32_t cluster_interruptions;
};

/* The time between the job's periodic checkpoints; 0 if it wants none. */
uint32_t checkpoint_interval_s(const struct checkpoint_options *options,
			       const struct checkpoint_history *history);

/*
 * When to ask for the last checkpoint of a run from `start` to its time limit `end`, all in seconds
 * since 1970. It leaves time for the timeout, but is never in the first half of the run.
 */
int64_t checkpoint_before_limit(const struct checkpoint_options *options, int64_t start,
				int64_t end);

#endif
