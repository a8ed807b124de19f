#include "common/health/activity.h"

#include <stdio.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/number.h"

/* Less than this may be a hung program's log, or its monitor reading /proc. */
#define BULK_BYTES_A_SECOND 500000

/* A kernel that waits may send a few flags between two readings. */
#define BULK_KIB 1024

#define SPINNING_PERCENT 50

static bool is_held(int64_t sign_ms, int64_t now_ms)
{
	return sign_ms && now_ms - sign_ms < ACTIVITY_HOLD_MS;
}

bool activity_take_load(struct gpu_trace *trace, const struct gpu_load *load, int64_t now_ms)
{
	bool has_sent = trace->sent_kib && load->sent_kib > trace->sent_kib + BULK_KIB;
	bool works = load->memory_percent || has_sent;

	trace->sent_kib = load->sent_kib;
	if (works)
		trace->worked_ms = now_ms;
	if (load->kernel_percent >= SPINNING_PERCENT && !works)
		trace->ran_ms = now_ms;
	return works;
}

enum gpu_activity activity_of_gpu(const struct gpu_trace *trace, int64_t now_ms)
{
	if (is_held(trace->worked_ms, now_ms))
		return GPU_WORKS;
	return is_held(trace->ran_ms, now_ms) ? GPU_SPINS : GPU_IDLE;
}

/* The sums fall when a process ends, which is no sign of anything. */
void activity_take_processes(struct job_trace *trace, const struct process_reading *reading,
			     int64_t now_ms)
{
	struct job_activity *activity = &trace->activity;
	uint64_t bulk = (uint64_t)(now_ms - trace->read_ms) * BULK_BYTES_A_SECOND / 1000;

	if (trace->read_ms && reading->bytes > trace->last.bytes + bulk)
		trace->moved_ms = now_ms;
	if (trace->read_ms && reading->printed > trace->last.printed)
		trace->printed_ms = now_ms;
	if (!trace->read_ms || !reading->stopped)
		trace->unstopped_ms = now_ms;
	if (!trace->read_ms || !reading->blocked)
		trace->unblocked_ms = now_ms;
	trace->last = *reading;
	trace->read_ms = now_ms;
	activity->moves_data = is_held(trace->moved_ms, now_ms);
	activity->prints = is_held(trace->printed_ms, now_ms);
	activity->stopped = !is_held(trace->unstopped_ms, now_ms);
	activity->blocked = !is_held(trace->unblocked_ms, now_ms);
	activity->has_program = reading->has_program;
	activity->has_step = reading->has_step;
}

void activity_skip_processes(struct job_trace *trace, int64_t now_ms)
{
	trace->read_ms = 0;
	trace->moved_ms = now_ms;
	trace->activity.moves_data = true;
	trace->activity.prints = trace->activity.stopped = trace->activity.blocked = false;
}

bool activity_is_program(const char *name)
{
	static const char *const waiters[] = {"sh",   "bash",	"dash",	 "zsh",	 "ksh",	      "csh",
					      "tcsh", "fish",	"sleep", "tail", "cat",	      "tee",
					      "tmux", "screen", "sshd",	 "srun", "slurmstepd"};

	for (size_t i = 0; i < ARRAY_COUNT(waiters); i++) {
		if (strcmp(name, waiters[i]) == 0)
			return false;
	}
	return *name != '\0';
}

const struct job_activity *activity_find(const struct activity *activity, uint32_t job_id,
					 uint32_t run)
{
	for (uint32_t i = 0; i < activity->job_count; i++) {
		if (activity->jobs[i].job_id == job_id && activity->jobs[i].run == run)
			return &activity->jobs[i];
	}
	return NULL;
}

void activity_put(json_object *object, const struct activity *activity)
{
	json_object *jobs = json_put_array(object, "jobs");

	json_put_string(object, "gpus", activity->gpus);
	for (uint32_t i = 0; i < activity->job_count; i++) {
		const struct job_activity *job = &activity->jobs[i];
		json_object *item = json_append_object(jobs);

		json_put_int(item, "job_id", job->job_id);
		json_put_int(item, "run", job->run);
		json_put_int(item, "worked_gpus", job->worked_gpus);
		json_put_bool(item, "moves_data", job->moves_data);
		json_put_bool(item, "prints", job->prints);
		json_put_bool(item, "has_program", job->has_program);
		json_put_bool(item, "has_step", job->has_step);
		json_put_bool(item, "stopped", job->stopped);
		json_put_bool(item, "blocked", job->blocked);
	}
}

struct activity activity_read(json_object *object, bool *ok)
{
	struct activity activity = {0};
	json_object *jobs = json_read_array(object, "jobs", &activity.job_count, ok);

	snprintf(activity.gpus, sizeof(activity.gpus), "%s", json_read_string(object, "gpus", ok));
	activity.job_count = min_u32(activity.job_count, ACTIVITY_MOST_JOBS);
	for (uint32_t i = 0; i < activity.job_count; i++) {
		json_object *item = json_object_array_get_idx(jobs, i);

		activity.jobs[i] = (struct job_activity){
			.job_id = json_read_u32(item, "job_id", ok),
			.run = json_read_u32(item, "run", ok),
			.worked_gpus = json_read_u32(item, "worked_gpus", ok),
			.moves_data = json_read_bool(item, "moves_data", ok),
			.prints = json_read_bool(item, "prints", ok),
			.has_program = json_read_bool(item, "has_program", ok),
			.has_step = json_read_bool(item, "has_step", ok),
			.stopped = json_read_bool(item, "stopped", ok),
			.blocked = json_read_bool(item, "blocked", ok),
		};
	}
	return activity;
}
