#include "plugins/spank/stepd/hooks.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/slurm/environment.h"

/* The loop outlives the signal that Slurm sends to the whole step on preemption. */
#define RUNNER_SCRIPT                                                                              \
	"trap : TERM USR1 USR2; while read -r " ENV_CHECKPOINT_REASON "; do "                      \
	"export " ENV_CHECKPOINT_REASON "; /bin/sh -c \"$1\" </dev/null || "                       \
	"echo \"nvl72: the checkpoint hook exited with $?\" >&2; done"

static int channel[2] = {-1, -1};

void hooks_prepare(void)
{
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0)
		slurm_error("nvl72: the checkpoint hook will not run: %m");
}

/* In a child of the task. Does not return. */
static void become_shell(spank_t spank, char *const *arguments, int input)
{
	char **environment = NULL;
	uid_t user = 0, real = 0, effective = 0, saved = 0;
	sigset_t none;

	sigemptyset(&none);
	if (spank_get_item(spank, S_JOB_UID, &user) == ESPANK_SUCCESS &&
	    spank_get_item(spank, S_JOB_ENV, &environment) == ESPANK_SUCCESS &&
	    getresuid(&real, &effective, &saved) == 0 && real == user && effective == user &&
	    saved == user && dup2(input, STDIN_FILENO) >= 0) {
		sigprocmask(SIG_SETMASK, &none, NULL);
		closefrom(STDERR_FILENO + 1);
		execve("/bin/sh", arguments, environment);
	}
	_exit(127);
}

/* The wait status, or -1. */
static int wait_for(pid_t pid)
{
	int status = -1;

	while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		;
	return status;
}

void hooks_start_runner(spank_t spank, const char *command)
{
	char *const arguments[] = {HOOK_RUNNER_NAME, "-c", RUNNER_SCRIPT, HOOK_RUNNER_NAME,
				   (char *)command,  NULL};
	pid_t child = -1;

	if (channel[1] >= 0)
		child = fork();
	/* A grandchild, so that the task has no child that it does not know of. */
	if (child == 0 && fork() == 0)
		become_shell(spank, arguments, channel[1]);
	if (child == 0)
		_exit(0);
	wait_for(child);
}

bool hooks_request(const char *reason)
{
	char line[32];
	int length = snprintf(line, sizeof(line), "%.30s\n", reason);

	return channel[0] >= 0 &&
	       send(channel[0], line, (size_t)length, MSG_NOSIGNAL | MSG_DONTWAIT) == length;
}

static void report_failed_restore(const char *cause, int number)
{
	dprintf(STDERR_FILENO,
		"nvl72: the restore hook failed (%s %d), so the job does not go on\n", cause,
		number);
}

bool hooks_run_restore(spank_t spank, const char *command)
{
	char *const arguments[] = {"sh", "-c", (char *)command, NULL};
	pid_t child = fork();

	if (child == 0)
		become_shell(spank, arguments, open("/dev/null", O_RDONLY | O_CLOEXEC));

	int status = wait_for(child);

	if (status == 0)
		return true;
	if (WIFEXITED(status))
		report_failed_restore("exit code", WEXITSTATUS(status));
	else
		report_failed_restore("signal", WTERMSIG(status));
	return false;
}
