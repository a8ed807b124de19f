#include "plugins/spank/stepd/signals.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/checkpoint/signal_targets.h"
#include "plugins/spank/shared/proc.h"
#include "plugins/spank/stepd/hooks.h"

/* The kernel escapes newlines in the name, so no field can be forged there. */
static bool read_process(pid_t pid, uid_t user, struct process *process)
{
	char status[8192];

	if (!proc_read(pid, "status", status, sizeof(status)) ||
	    *proc_field(status, "\nState:\t") == 'Z' || !*proc_field(status, "\nUid:\t") ||
	    strtoul(proc_field(status, "\nUid:\t"), NULL, 10) != user)
		return false;

	const char *name = proc_field(status, "Name:\t");

	*process = (struct process){
		.pid = pid,
		.parent = (int32_t)strtol(proc_field(status, "\nPPid:\t"), NULL, 10),
		.caught = strtoull(proc_field(status, "\nSigCgt:\t"), NULL, 16),
	};
	snprintf(process->name, sizeof(process->name), "%.*s", (int)strcspn(name, "\n"), name);
	for (size_t i = proc_read(pid, "cmdline", process->command, sizeof(process->command));
	     i-- > 0;) {
		if (!process->command[i])
			process->command[i] = ' ';
	}
	return true;
}

static struct process *list_processes(uid_t user, uint32_t *count)
{
	struct process *processes = NULL, process;
	DIR *proc = opendir("/proc");

	for (pid_t pid; (pid = proc_next_id(proc));) {
		if (!read_process(pid, user, &process))
			continue;
		processes = alloc_grow(processes, *count, sizeof(process));
		processes[(*count)++] = process;
	}
	if (proc)
		closedir(proc);
	return processes;
}

/* Until it has started its program, a task is still a copy of slurmstepd, with its handlers. */
static bool is_task(const struct process *process)
{
	return process->parent == getpid() &&
	       strncmp(process->command, HOOK_RUNNER_NAME, strlen(HOOK_RUNNER_NAME)) != 0 &&
	       strncmp(process->command, "slurmstepd", strlen("slurmstepd")) != 0;
}

struct signal_count signals_send(uid_t user, uint32_t signal)
{
	struct signal_count result = {0};
	uint32_t count = 0;
	struct process *processes = list_processes(user, &count);

	for (uint32_t task = 0; task < count; task++) {
		struct signal_search found;

		if (!is_task(&processes[task]))
			continue;
		if (!signal_targets_mark(processes, count, processes[task].pid, signal, &found) &&
		    !found.has_step) {
			result.unhandled++;
			result.unclear += found.has_unclear_shell;
		}
		for (uint32_t i = 0; i < count; i++)
			result.signalled +=
				processes[i].is_target && kill(processes[i].pid, (int)signal) == 0;
	}
	free(processes);
	return result;
}
