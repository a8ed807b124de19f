/*
 * What a node sees of its jobs' progress. A sign of progress is held for a few seconds, so the
 * picture changes only when a job stops or goes on, and only then is it sent to srackd.
 */
#ifndef NVL72_HEALTH_ACTIVITY_H
#define NVL72_HEALTH_ACTIVITY_H

#include "common/base/json.h"
#include "common/health/readings.h"

#define ACTIVITY_HOLD_MS 3000

/* The jobs beyond these on one node are not watched. */
#define ACTIVITY_MOST_JOBS 16

/* The values are as they are sent. */
enum gpu_activity {
	GPU_UNREAD = '?',
	GPU_IDLE = 'i',
	GPU_SPINS = 's', /* a kernel runs and moves no data, as one that waits in a collective */
	GPU_WORKS = 'w',
};

/* A run's processes on one node. */
struct job_activity {
	uint32_t job_id;
	uint32_t run;
	uint32_t worked_gpus; /* the set of the node's GPUs that have worked since the run came */
	bool moves_data;
	bool prints;
	bool has_program; /* a process that is not a shell, or the like */
	bool has_step;	  /* an srun */
	bool stopped;	  /* a process has been, for a while */
	bool blocked;	  /* in the kernel, likewise */
};

struct activity {
	char gpus[MAX_GPUS +
		  1]; /* an enum gpu_activity for each, in the order of their addresses */
	struct job_activity jobs[ACTIVITY_MOST_JOBS];
	uint32_t job_count;
};

/* What the node remembers of a GPU. It starts zeroed. */
struct gpu_trace {
	uint64_t sent_kib;
	int64_t worked_ms;
	int64_t ran_ms;
};

/* Whether this reading shows work. */
bool activity_take_load(struct gpu_trace *trace, const struct gpu_load *load, int64_t now_ms);
enum gpu_activity activity_of_gpu(const struct gpu_trace *trace, int64_t now_ms);

/* One look at a run's processes. */
struct process_reading {
	uint64_t bytes;	  /* that they have read and written */
	uint64_t printed; /* into the files that are their standard output and error */
	bool has_program, has_step, stopped, blocked;
};

/* What the node remembers of a run. It starts zeroed, but for the job and the run. */
struct job_trace {
	struct job_activity activity;
	struct process_reading last;
	int64_t read_ms; /* 0: there is no last reading */
	int64_t moved_ms, printed_ms;
	int64_t unstopped_ms, unblocked_ms;
};

void activity_take_processes(struct job_trace *trace, const struct process_reading *reading,
			     int64_t now_ms);

/* In place of a look, while all of the node's GPUs work. The run is taken to make progress. */
void activity_skip_processes(struct job_trace *trace, int64_t now_ms);

/* Whether a process that runs the file of this name can be doing a job's work. */
bool activity_is_program(const char *name);

/* NULL if the node has no step of that run. */
const struct job_activity *activity_find(const struct activity *activity, uint32_t job_id,
					 uint32_t run);

void activity_put(json_object *object, const struct activity *activity);
struct activity activity_read(json_object *object, bool *ok);

#endif
