#include "plugins/spank/slurmd/pause.h"

#include <dirent.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "plugins/node/thread.h"
#include "plugins/spank/shared/proc.h"
#include "plugins/spank/slurmd/relay.h"

#define TICK_US 50000
#define SWEEP_MS 1000

struct process {
	pid_t pid;
	pid_t parent;
	pid_t group;
	uint32_t job_id; /* 0: it belongs to no step */
	bool is_stepd;
};

struct processes {
	struct process *at;
	uint32_t count;
};

struct held_thread {
	pid_t id; /* 0: it has died */
	uint32_t job_id;
};

/* Only the tracer's thread has one. The kernel lets them all go when that thread ends. */
struct held {
	struct held_thread *at;
	uint32_t count;
	bool complained;
};

static atomic_bool tracing, includes_new;
static const struct job_ids *_Atomic ending; /* the jobs to kill; NULL while the pause lasts */

static struct processes list_processes(void)
{
	struct processes all = {0};
	struct proc_stat stat;
	DIR *proc = opendir("/proc");

	for (pid_t pid; (pid = proc_next_id(proc));) {
		if (!proc_read_stat(pid, &stat))
			continue;
		all.at = alloc_grow(all.at, all.count, sizeof(*all.at));
		all.at[all.count++] =
			(struct process){.pid = pid, .parent = stat.parent, .group = stat.group};
	}
	if (proc)
		closedir(proc);
	return all;
}

/* A process group that one of a step's processes leads holds its orphans too. */
static bool comes_from(const struct process *process, const struct process *origin)
{
	return process->parent == origin->pid ||
	       (!origin->is_stepd && process->group == origin->pid);
}

static void assign_jobs(const struct processes *all)
{
	uint32_t *queue = alloc_array(all->count, sizeof(*queue)), queued = 0;

	for (uint32_t i = 0; i < all->count; i++) {
		all->at[i].job_id = relay_job_of_stepd(all->at[i].pid);
		all->at[i].is_stepd = all->at[i].job_id != 0;
		if (all->at[i].is_stepd)
			queue[queued++] = i;
	}
	for (uint32_t next = 0; next < queued; next++) {
		const struct process *origin = &all->at[queue[next]];

		for (uint32_t i = 0; i < all->count; i++) {
			if (all->at[i].job_id || !comes_from(&all->at[i], origin))
				continue;
			all->at[i].job_id = origin->job_id;
			queue[queued++] = i;
		}
	}
	free(queue);
}

static bool is_held(const struct held *held, pid_t id)
{
	for (uint32_t i = 0; i < held->count; i++) {
		if (held->at[i].id == id)
			return true;
	}
	return false;
}

static void hold_thread(struct held *held, pid_t id, uint32_t job_id)
{
	struct proc_stat stat;

	if (ptrace(PTRACE_SEIZE, id, NULL, NULL) == 0) {
		ptrace(PTRACE_INTERRUPT, id, NULL, NULL);
		held->at = alloc_grow(held->at, held->count, sizeof(*held->at));
		held->at[held->count++] = (struct held_thread){id, job_id};
		return;
	}

	int error = errno;

	if (held->complained || is_held(held, id) || !proc_read_stat(id, &stat) ||
	    strchr("ZX", stat.state))
		return;
	held->complained = true;
	slurm_error("nvl72: cannot pause process %d of job %u: ptrace: %s", id, job_id,
		    strerror(error));
}

static void hold_process(struct held *held, const struct process *process)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task", process->pid);

	DIR *threads = opendir(path);

	for (pid_t id; (id = proc_next_id(threads));)
		hold_thread(held, id, process->job_id);
	if (threads)
		closedir(threads);
}

/* Returns whether it found any that ran; those may have started others meanwhile. */
static bool sweep(struct held *held)
{
	struct processes all = list_processes();
	uint32_t before = held->count;

	assign_jobs(&all);
	for (uint32_t i = 0; includes_new && i < all.count; i++) {
		if (all.at[i].job_id && !all.at[i].is_stepd)
			hold_process(held, &all.at[i]);
	}
	free(all.at);
	return held->count > before;
}

/* A parent hears of a death only after the tracer. To take any other news would lose a signal. */
static void pass_on_deaths(const struct held *held)
{
	for (uint32_t i = 0; i < held->count; i++) {
		pid_t id = held->at[i].id;
		siginfo_t news = {0};

		if (!id)
			continue;
		if (waitid(P_PID, (id_t)id, &news, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0 ||
		    (news.si_pid && news.si_code != CLD_TRAPPED && news.si_code != CLD_STOPPED &&
		     waitpid(id, NULL, WNOHANG | __WALL) == id))
			held->at[i].id = 0;
	}
}

static void *trace(void *unused)
{
	struct held held = {0};
	int64_t sweep_at_ms = 0;

	(void)unused;
	while (!ending) {
		if (includes_new && monotonic_ms() >= sweep_at_ms && !sweep(&held))
			sweep_at_ms = monotonic_ms() + SWEEP_MS;
		usleep(TICK_US);
		pass_on_deaths(&held);
	}
	for (uint32_t i = 0; i < held.count; i++) {
		if (held.at[i].id && job_ids_contain(ending, held.at[i].job_id))
			kill(held.at[i].id, SIGKILL);
	}
	free(held.at);
	tracing = false;
	return NULL;
}

bool pause_begin(void)
{
	ending = NULL;
	includes_new = true;
	tracing = true;
	return thread_start("nvl72-pause", trace, NULL);
}

void pause_include_new(bool include)
{
	includes_new = include;
}

void pause_end(const struct job_ids *doomed)
{
	ending = doomed;
	while (tracing)
		usleep(TICK_US);
}
