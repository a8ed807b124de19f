#include "plugins/spank/stepd/signals.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/checkpoint/signal_targets.h"
#include "plugins/spank/stepd/hooks.h"

/* Returns the length of what it read, which it ends with a NUL. */
static size_t read_proc(const char *pid, const char *file, char *text, size_t size)
{
	snprintf(text, size, "/proc/%.20s/%s", pid, file);

	int fd = open(text, O_RDONLY | O_CLOEXEC);
	ssize_t length = 0;

	if (fd >= 0) {
		length = read(fd, text, size - 1);
		close(fd);
	}
	if (length < 0)
		length = 0;
	text[length] = '\0';
	return (size_t)length;
}

/* The kernel escapes newlines in the name, so no field can be forged there. */
static const char *field(const char *status, const char *label)
{
	const char *found = strstr(status, label);

	return found ? found + strlen(label) : "";
}

static bool read_process(const char *pid, uid_t user, struct process *process)
{
	char status[8192];

	if (!read_proc(pid, "status", status, sizeof(status)) ||
	    *field(status, "\nState:\t") == 'Z' || !*field(status, "\nUid:\t") ||
	    strtoul(field(status, "\nUid:\t"), NULL, 10) != user)
		return false;

	const char *name = field(status, "Name:\t");

	*process = (struct process){
		.pid = (int32_t)strtol(pid, NULL, 10),
		.parent = (int32_t)strtol(field(status, "\nPPid:\t"), NULL, 10),
		.caught = strtoull(field(status, "\nSigCgt:\t"), NULL, 16),
	};
	snprintf(process->name, sizeof(process->name), "%.*s", (int)strcspn(name, "\n"), name);
	for (size_t i = read_proc(pid, "cmdline", process->command, sizeof(process->command));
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

	for (const struct dirent *entry; proc && (entry = readdir(proc));) {
		if (!isdigit((unsigned char)entry->d_name[0]) ||
		    !read_process(entry->d_name, user, &process))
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
		bool has_step = false;

		if (!is_task(&processes[task]))
			continue;
		if (!signal_targets_mark(processes, count, processes[task].pid, signal, &has_step))
			result.unhandled += !has_step;
		for (uint32_t i = 0; i < count; i++)
			result.signalled +=
				processes[i].is_target && kill(processes[i].pid, (int)signal) == 0;
	}
	free(processes);
	return result;
}
