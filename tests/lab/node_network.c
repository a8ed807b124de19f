/*
 * Preloaded into a lab node's slurmd, and from there into its jobs. While the node is cut off, each
 * new socket is too; the keeper sees to those that exist. LAB_KEEPER names the keeper's PIDFILE.
 */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/lab/cut.h"

#define KEEPER "LAB_KEEPER="
#define PRELOAD "LD_PRELOAD="

static char keeper_setting[PATH_MAX], cut_file[PATH_MAX];
static const char *own_path;
static bool is_stepd;
static unsigned long keeper_pid;

/* Under Yama, a slurmd that is not root may pause only the processes that allow it. */
static void allow_tracing(void)
{
	prctl(PR_SET_PTRACER, keeper_pid);
}

__attribute__((constructor)) static void join_node(void)
{
	const char *keeper = getenv("LAB_KEEPER");
	char text[32] = "";
	Dl_info self;

	if (!keeper || !dladdr(cut_file, &self))
		return;
	own_path = self.dli_fname;
	is_stepd = strcmp(program_invocation_short_name, "slurmstepd") == 0;
	snprintf(keeper_setting, sizeof(keeper_setting), KEEPER "%s", keeper);
	snprintf(cut_file, sizeof(cut_file), "%s" CUT_SUFFIX, keeper);

	FILE *file = geteuid() ? fopen(keeper, "re") : NULL;

	if (!file)
		return;
	if (fgets(text, sizeof(text), file))
		keeper_pid = strtoul(text, NULL, 10);
	fclose(file);
	allow_tracing();
	pthread_atfork(NULL, NULL, allow_tracing);
}

int socket(int domain, int type, int protocol)
{
	int fd = (int)syscall(SYS_socket, domain, type, protocol), error = errno;

	if (fd >= 0 && access(cut_file, F_OK) == 0)
		set_cut(fd, true);
	errno = error;
	return fd;
}

/* A task's environment comes from wherever it was submitted, so slurmstepd adds the node's part. */
int execve(const char *path, char *const argv[], char *const envp[])
{
	size_t count = 0, kept = 0;

	if (!is_stepd || !envp)
		return (int)syscall(SYS_execve, path, argv, envp);
	while (envp[count])
		count++;

	char *settings[count + 3], preload[2 * PATH_MAX];
	const char *others = "";

	for (size_t i = 0; i < count; i++) {
		if (strncmp(envp[i], PRELOAD, strlen(PRELOAD)) == 0)
			others = envp[i] + strlen(PRELOAD);
		else if (strncmp(envp[i], KEEPER, strlen(KEEPER)) != 0)
			settings[kept++] = envp[i];
	}
	snprintf(preload, sizeof(preload), PRELOAD "%s%s%s", others, *others ? ":" : "",
		 strstr(others, own_path) ? "" : own_path);
	settings[kept++] = preload;
	settings[kept++] = keeper_setting;
	settings[kept] = NULL;
	return (int)syscall(SYS_execve, path, argv, settings);
}
