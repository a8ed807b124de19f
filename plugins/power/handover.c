#include "plugins/power/handover.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <slurm/spank.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "plugins/node/claims.h"
#include "plugins/node/spawn.h"

#define PROGRAM "nvl72_cap_watcher"
#define RETRY_MS 60000

/* Our end of the watcher's standard input. It closes as this slurmd exits or execs. */
static int lifeline = -1;
static int64_t retry_at_ms;

static bool is_watched(void)
{
	struct pollfd end = {.fd = lifeline};

	return lifeline >= 0 && poll(&end, 1, 0) <= 0;
}

/* It is installed beside libnvl72_node.so. The caller frees the path. */
static char *program_path(void)
{
	Dl_info library = {0};

	if (!dladdr((void *)claims_ring, &library))
		return alloc_string(PROGRAM);
	return file_beside(library.dli_fname, PROGRAM);
}

/* Returns 0 or an errno. The program detaches at once, so slurmd is left no child. */
static int spawn(char *path, char *folder, int input)
{
	posix_spawn_file_actions_t files;
	pid_t child = 0;

	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
	posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);

	int error = spawn_child(&child, path, &files, 0, (char *[]){path, folder, NULL}, environ);

	while (!error && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		;
	return error;
}

static int start_watcher(char *path, char *folder)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return errno;

	int error = spawn(path, folder, ends[0]);

	close(ends[0]);
	if (lifeline >= 0)
		close(lifeline);
	lifeline = ends[1];
	return error;
}

bool handover_prepare(char *folder)
{
	if (is_watched())
		return true;
	if (monotonic_ms() < retry_at_ms)
		return false;

	char *path = program_path();
	int error = start_watcher(path, folder);
	bool watched = !error && is_watched();

	if (!watched)
		slurm_error("nvl72: cannot run %s: %s; if slurmd stops, all caps are lifted", path,
			    error ? strerror(error) : "it ended at once");
	retry_at_ms = monotonic_ms() + RETRY_MS;
	free(path);
	return watched;
}
