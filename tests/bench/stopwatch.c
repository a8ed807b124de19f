/*
 * Preloaded into slurmctld: times two entry points of the plugins whose files $STOPWATCH_PLUGINS
 * names, by handing Slurm a wrapper when it looks them up. Each call adds a line to
 * $STOPWATCH_FILE: "eval" or "hook", its result, and the thread's CPU time in ms.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int (*eval_nodes)(void *eval);
static int (*epilog)(void *job, bool *async);

static double cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int note(const char *what, double began_ms, int result)
{
	double took_ms = cpu_ms() - began_ms;
	const char *path = getenv("STOPWATCH_FILE");
	int fd = path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;

	if (fd >= 0) {
		dprintf(fd, "%s %d %.3f\n", what, result, took_ms);
		close(fd);
	}
	return result;
}

static int timed_eval_nodes(void *eval)
{
	double began_ms = cpu_ms();

	return note("eval", began_ms, eval_nodes(eval));
}

static int timed_epilog(void *job, bool *async)
{
	double began_ms = cpu_ms();

	return note("hook", began_ms, epilog(job, async));
}

static bool is_watched(void *function)
{
	const char *plugins = getenv("STOPWATCH_PLUGINS");
	Dl_info info;

	return plugins && function && dladdr(function, &info) &&
	       strstr(plugins, basename(info.dli_fname));
}

void *dlsym(void *handle, const char *name)
{
	void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
	void *function = real(handle, name);

	if (strcmp(name, "topology_p_eval_nodes") == 0 && is_watched(function)) {
		eval_nodes = function;
		return timed_eval_nodes;
	}
	if (strcmp(name, "prep_p_epilog_slurmctld") == 0 && is_watched(function)) {
		epilog = function;
		return timed_epilog;
	}
	return function;
}
