#include "plugins/spank/slurmd/observer.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/health/ras.h"
#include "plugins/node/thread.h"
#include "plugins/node/uplink.h"
#include "plugins/spank/slurmd/job_processes.h"
#include "plugins/spank/slurmd/relay.h"

/* The loads come once a second, unless NVML hangs or the node rests. */
#define LOADS_OVERDUE_MS 2500

struct question {
	uint32_t job_id;
	uint32_t run;
	struct ras_rank laggard;
};

/* What other threads have left. */
struct inbox {
	bool has_loads;
	struct gpu_load loads[MAX_GPUS];
	struct question questions[ACTIVITY_MOST_JOBS];
	uint32_t question_count;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
static struct inbox inbox;

/* The thread's own. */
static struct {
	struct gpu_trace gpus[MAX_GPUS];
	struct job_trace jobs[ACTIVITY_MOST_JOBS];
	uint32_t job_count;
	int64_t looked_ms;
} node;

/* False if they cannot all be found. */
static bool find_processes(uint32_t job_id, uint32_t run, struct job_processes *processes)
{
	uint32_t count = 0;
	struct relay_step *steps = relay_list_steps(&count);
	bool whole = true;

	for (uint32_t i = 0; whole && i < count; i++) {
		if (steps[i].job_id == job_id && steps[i].run == run)
			whole = job_processes_add_step(processes, steps[i].stepd);
	}
	free(steps);
	return whole;
}

static const struct job_trace *find_trace(const struct job_trace *traces, uint32_t count,
					  const struct relay_step *step)
{
	for (uint32_t i = 0; i < count; i++) {
		if (traces[i].activity.job_id == step->job_id &&
		    traces[i].activity.run == step->run)
			return &traces[i];
	}
	return NULL;
}

/* Keeps a trace for each run that has a step here. */
static void follow_runs(void)
{
	struct job_trace traces[ACTIVITY_MOST_JOBS];
	uint32_t step_count = 0, count = 0;
	struct relay_step *steps = relay_list_steps(&step_count);

	for (uint32_t i = 0; i < step_count && count < ACTIVITY_MOST_JOBS; i++) {
		const struct job_trace *old = find_trace(node.jobs, node.job_count, &steps[i]);
		struct job_trace fresh = {
			.activity = {.job_id = steps[i].job_id, .run = steps[i].run}};

		if (!find_trace(traces, count, &steps[i]))
			traces[count++] = old ? *old : fresh;
	}
	free(steps);
	memcpy(node.jobs, traces, count * sizeof(*traces));
	node.job_count = count;
}

/* Returns the set of those that work at this moment. */
static uint32_t look_at_gpus(const struct gpu_load *loads, char *states)
{
	uint32_t working = 0, count = MAX_GPUS;

	while (count && !loads[count - 1].is_known)
		count--;
	for (uint32_t g = 0; g < count; g++) {
		states[g] = GPU_UNREAD;
		if (!loads[g].is_known)
			continue;
		working |= (uint32_t)activity_take_load(&node.gpus[g], &loads[g], node.looked_ms)
			   << g;
		states[g] = (char)activity_of_gpu(&node.gpus[g], node.looked_ms);
	}
	return working;
}

static void look_at_job(struct job_trace *trace, bool surely_works)
{
	struct job_processes processes = {0};

	if (surely_works ||
	    !find_processes(trace->activity.job_id, trace->activity.run, &processes)) {
		activity_skip_processes(trace, node.looked_ms);
	} else {
		struct process_reading reading = job_processes_read(&processes);

		activity_take_processes(trace, &reading, node.looked_ms);
	}
	job_processes_clear(&processes);
}

static void look(const struct gpu_load *loads)
{
	struct activity activity = {0};
	json_object *message = message_create("activity");

	node.looked_ms = monotonic_ms();
	follow_runs();

	uint32_t working = look_at_gpus(loads, activity.gpus);
	bool all_work = (size_t)__builtin_popcount(working) == strlen(activity.gpus);

	/* A job that trains costs no look at its processes, and neither does a site without srackd.
	 */
	bool surely_works = (working && (all_work || node.job_count == 1)) || !uplink_is_up();

	for (uint32_t i = 0; i < node.job_count; i++) {
		node.jobs[i].activity.worked_gpus |= working;
		look_at_job(&node.jobs[i], surely_works);
		activity.jobs[activity.job_count++] = node.jobs[i].activity;
	}
	activity_put(message, &activity);
	uplink_send_activity(message);
}

static bool is_own_address(const char *address)
{
	struct ifaddrs *all = NULL;
	char own[NI_MAXHOST];
	bool found = false;

	if (getifaddrs(&all) != 0)
		return false;
	for (const struct ifaddrs *one = all; one && !found; one = one->ifa_next) {
		if (!one->ifa_addr || getnameinfo(one->ifa_addr, sizeof(struct sockaddr_in6), own,
						  sizeof(own), NULL, 0, NI_NUMERICHOST) != 0)
			continue;
		own[strcspn(own, "%")] = '\0';
		found = strcmp(own, address) == 0;
	}
	freeifaddrs(all);
	return found;
}

static void answer(const struct question *question)
{
	json_object *message = message_create("evidence");
	struct job_processes processes = {0};

	find_processes(question->job_id, question->run, &processes);

	char *text = job_processes_describe(&processes);

	json_put_int(message, "job_id", question->job_id);
	json_put_int(message, "run", question->run);
	json_put_string(message, "of", "processes");
	json_put_string(message, "text", text);
	json_put_bool(message, "behind",
		      job_processes_include(&processes, (pid_t)question->laggard.pid) &&
			      is_own_address(question->laggard.host));
	uplink_send(message);
	free(text);
	job_processes_clear(&processes);
}

/* Returns false once the loads are overdue. */
static bool await_inbox(struct inbox *taken)
{
	struct timespec until = timespec_of_ms(node.looked_ms + LOADS_OVERDUE_MS);
	bool in_time = true;

	pthread_mutex_lock(&lock);
	while (in_time && !inbox.has_loads && !inbox.question_count)
		in_time = pthread_cond_clockwait(&filled, &lock, CLOCK_MONOTONIC, &until) == 0;
	*taken = inbox;
	inbox = (struct inbox){0};
	pthread_mutex_unlock(&lock);
	return in_time;
}

static void *run_observer(void *unused)
{
	(void)unused;
	for (struct inbox taken;;) {
		if (!await_inbox(&taken) || taken.has_loads)
			look(taken.loads);
		for (uint32_t i = 0; i < taken.question_count; i++)
			answer(&taken.questions[i]);
	}
	return NULL;
}

void observer_start(void)
{
	thread_start("nvl72-observer", run_observer, NULL);
}

void observer_take_loads(const struct gpu_load *loads)
{
	pthread_mutex_lock(&lock);
	inbox.has_loads = true;
	memcpy(inbox.loads, loads, sizeof(inbox.loads));
	pthread_cond_signal(&filled);
	pthread_mutex_unlock(&lock);
}

void observer_take_question(json_object *message)
{
	bool ok = true;
	struct question question = {
		.job_id = json_read_u32(message, "job_id", &ok),
		.run = json_read_u32(message, "run", &ok),
		.laggard.pid = json_read_u32(message, "pid", &ok),
	};

	snprintf(question.laggard.host, sizeof(question.laggard.host), "%s",
		 json_read_string(message, "host", &ok));
	pthread_mutex_lock(&lock);
	if (ok && inbox.question_count < ARRAY_COUNT(inbox.questions))
		inbox.questions[inbox.question_count++] = question;
	pthread_cond_signal(&filled);
	pthread_mutex_unlock(&lock);
}
