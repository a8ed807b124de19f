#include "plugins/spank/slurmd/job_processes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/diag.h"
#include "common/health/hang_report.h"
#include "plugins/spank/shared/proc.h"

#define MOST_PROCESSES 2048
#define MOST_OUTPUTS 64

static void add_children(struct job_processes *processes, pid_t parent)
{
	char path[64], text[4096], *rest = NULL;

	snprintf(path, sizeof(path), "/proc/%d/task", parent);

	DIR *threads = opendir(path);

	for (pid_t thread; (thread = proc_next_id(threads));) {
		snprintf(path, sizeof(path), "task/%d/children", thread);
		proc_read(parent, path, text, sizeof(text));
		/* A blank follows each, unless the buffer has cut it short. */
		for (long child = strtol(text, &rest, 10); *rest == ' ' && child;
		     child = strtol(rest, &rest, 10)) {
			processes->pids =
				alloc_grow(processes->pids, processes->count, sizeof(pid_t));
			processes->pids[processes->count++] = (pid_t)child;
		}
	}
	if (threads)
		closedir(threads);
}

bool job_processes_add_step(struct job_processes *processes, pid_t stepd)
{
	uint32_t next = processes->count;

	add_children(processes, stepd);
	while (next < processes->count && processes->count < MOST_PROCESSES)
		add_children(processes, processes->pids[next++]);
	return next == processes->count && access("/proc/thread-self/children", R_OK) == 0;
}

/* A script's process has the script's name, so this is the name of the file that it runs. */
static const char *program_of(pid_t pid, char *text, size_t size)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);

	ssize_t length = readlink(path, text, size - 1);

	text[length > 0 ? length : 0] = '\0';

	char *name = strrchr(text, '/');

	if (!name)
		return "";
	/* After an upgrade, " (deleted)" follows. */
	name[strcspn(name, " ")] = '\0';
	return name + 1;
}

static uint64_t number_after(const char *text, const char *label)
{
	return strtoull(proc_field(text, label), NULL, 10);
}

/* The places in the files that the processes print to. Many share one, and come and go. */
struct outputs {
	uint64_t places[MOST_OUTPUTS];
	uint32_t count;
};

/* Returns the place if it is a new one, else 0. */
static uint64_t add_output(struct outputs *outputs, pid_t pid, const char *file)
{
	char text[64];

	proc_read(pid, file, text, sizeof(text));

	uint64_t place = number_after(text, "pos:");

	for (uint32_t i = 0; i < outputs->count; i++) {
		if (outputs->places[i] == place)
			return 0;
	}
	if (outputs->count == MOST_OUTPUTS)
		return 0;
	outputs->places[outputs->count++] = place;
	return place;
}

static void read_process(pid_t pid, struct process_reading *reading, struct outputs *outputs)
{
	struct proc_stat stat;
	char path[4096], io[512];

	if (!proc_read_stat(pid, &stat))
		return;

	const char *program = program_of(pid, path, sizeof(path));

	reading->stopped |= stat.state == 'T';
	reading->blocked |= stat.state == 'D';
	reading->has_program |= activity_is_program(program);
	proc_read(pid, "io", io, sizeof(io));
	/* All that srun writes is its tasks' output, to whatever file. */
	if (strcmp(program, "srun") == 0) {
		reading->has_step = true;
		reading->printed += number_after(io, "wchar:");
		return;
	}
	reading->bytes += number_after(io, "rchar:") + number_after(io, "wchar:") +
			  number_after(io, "\nread_bytes:") + number_after(io, "\nwrite_bytes:");
	reading->printed += add_output(outputs, pid, "fdinfo/1");
	reading->printed += add_output(outputs, pid, "fdinfo/2");
}

struct process_reading job_processes_read(const struct job_processes *processes)
{
	struct process_reading reading = {0};
	struct outputs outputs = {0};

	for (uint32_t i = 0; i < processes->count; i++)
		read_process(processes->pids[i], &reading, &outputs);
	return reading;
}

/* The most telling come first when the lines are sorted. */
static const char *word_for(char state)
{
	switch (state) {
	case 'T':
		return "1stopped";
	case 'D':
		return "2blocked";
	case 't':
		return "3traced";
	case 'Z':
		return "4ended";
	case 'R':
		return "5running";
	default:
		return "6sleeping";
	}
}

struct line {
	char text[96];
};

static int by_text(const void *left, const void *right)
{
	return strcmp(((const struct line *)left)->text, ((const struct line *)right)->text);
}

static bool describe_process(pid_t pid, struct line *line)
{
	struct proc_stat stat;
	char wait[48];

	if (!proc_read_stat(pid, &stat))
		return false;

	bool waits = proc_read(pid, "wchan", wait, sizeof(wait)) > 1;

	snprintf(line->text, sizeof(line->text), "%s: %s%s%s", word_for(stat.state), stat.name,
		 waits ? ", in " : "", waits ? wait : "");
	diag_make_printable(line->text);
	return true;
}

char *job_processes_describe(const struct job_processes *processes)
{
	struct line *lines = alloc_array(processes->count, sizeof(*lines));
	char *text = alloc_array(HANG_REPORT_PROCESS_BYTES, 1);
	uint32_t count = 0;
	size_t used = 0;

	for (uint32_t i = 0; i < processes->count; i++)
		count += describe_process(processes->pids[i], &lines[count]);
	qsort(lines, count, sizeof(*lines), by_text);
	for (uint32_t i = 0, same = 1; i < count; i += same) {
		size_t room = HANG_REPORT_PROCESS_BYTES - used;

		for (same = 1; i + same < count && !by_text(&lines[i], &lines[i + same]);)
			same++;
		if (room < sizeof("  4294967295 \n") + sizeof(*lines))
			break;
		used += (size_t)snprintf(text + used, room, "  %u %s\n", same, lines[i].text + 1);
	}
	free(lines);
	return text;
}

bool job_processes_include(const struct job_processes *processes, pid_t pid)
{
	for (uint32_t i = 0; i < processes->count; i++) {
		if (processes->pids[i] == pid)
			return true;
	}
	return false;
}

void job_processes_clear(struct job_processes *processes)
{
	free(processes->pids);
	*processes = (struct job_processes){0};
}
