#include "common/checkpoint/signal_targets.h"

#include <signal.h>
#include <string.h>

#include "common/base/alloc.h"

#define MAX_DEPTH 64

static const char *const shells[] = {"sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "fish"};
static const char *const launchers[] = {
	"torchrun",
	"torch.distributed.run",
	"torch.distributed.launch",
	"ft_launcher",
	"deepspeed",
	"deepspeed.launcher.launch",
	"accelerate",
	"mpirun",
	"mpiexec",
	"timeout",
	"time",
	"uv",
	"nsys",
	"starter",
	"starter-suid",
};

struct search {
	struct process *processes;
	uint32_t count;
	uint32_t signal;
	struct signal_search found;
};

static bool is_one_of(const char *word, size_t length, const char *const *names, size_t count)
{
	const char *slash = memrchr(word, '/', length);
	const char *name = slash ? slash + 1 : word;

	length -= (size_t)(name - word);
	for (size_t i = 0; i < count; i++) {
		if (strlen(names[i]) == length && memcmp(names[i], name, length) == 0)
			return true;
	}
	return false;
}

static bool is_shell(const struct process *process)
{
	return is_one_of(process->command, strcspn(process->command, " "), shells,
			 ARRAY_COUNT(shells));
}

/* By its program or, for Python, by its script or module. */
static bool is_launcher(const struct process *process)
{
	const char *word = process->command;
	size_t length = strcspn(word, " ");

	if (memmem(word, length, "python", strlen("python"))) {
		do {
			word += length + (word[length] == ' ');
			length = strcspn(word, " ");
		} while (word[0] == '-');
	}
	return is_one_of(word, length, launchers, ARRAY_COUNT(launchers));
}

static bool catches(const struct process *process, uint32_t signal)
{
	return signal >= 1 && signal <= 64 && process->caught >> (signal - 1) & 1;
}

/* A data loader: PyTorch names its own, and any other is a fork that runs nothing new. */
static bool is_helper(const struct process *child, const struct process *parent)
{
	return strcmp(child->name, "pt_data_worker") == 0 ||
	       (!is_shell(parent) && !is_launcher(parent) &&
		strcmp(child->command, parent->command) == 0);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH */
static uint32_t mark_below(struct search *search, struct process *process, int depth)
{
	bool shell = is_shell(process);
	bool handles = catches(process, search->signal) && !is_launcher(process);
	uint32_t marked = 0;

	if (strcmp(process->name, "srun") == 0) {
		search->found.has_step = true;
		return 0;
	}
	for (uint32_t i = 0; (shell || !handles) && depth < MAX_DEPTH && i < search->count; i++) {
		struct process *child = &search->processes[i];

		if (child->parent == process->pid && child != process && !is_helper(child, process))
			marked += mark_below(search, child, depth + 1);
	}
	if (marked || !handles)
		return marked;
	if (shell && catches(process, SIGVTALRM)) {
		search->found.has_unclear_shell = true;
		return 0;
	}
	process->is_target = true;
	return 1;
}

uint32_t signal_targets_mark(struct process *processes, uint32_t count, int32_t task,
			     uint32_t signal, struct signal_search *found)
{
	struct search search = {processes, count, signal, {0}};
	uint32_t marked = 0;

	for (uint32_t i = 0; i < count; i++)
		processes[i].is_target = false;
	for (uint32_t i = 0; i < count; i++) {
		if (processes[i].pid == task)
			marked = mark_below(&search, &processes[i], 0);
	}
	*found = search.found;
	if (!found->has_step)
		return marked;
	for (uint32_t i = 0; i < count; i++)
		processes[i].is_target = false;
	return 0;
}
