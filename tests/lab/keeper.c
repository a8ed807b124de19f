/*
 * keeper PIDFILE LOG SECONDS COMMAND...
 *
 * Runs one daemon of the lab in the background and owns every process that descends from it, even
 * those that detach, as slurmstepd does. For a slurmd, those processes are the node. It reaps them
 * at once, and stops them all after SECONDS at the latest.
 *
 *   SIGTERM   kill them all, and exit
 *   SIGUSR1   freeze them all
 *   SIGUSR2   thaw them all
 *   SIGURG    cut their sockets off if PIDFILE.cut exists, or else connect them again
 *   SIGHUP    run COMMAND again
 *
 * After each signal but SIGTERM it adds a line to PIDFILE.done.
 */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/lab/cut.h"

#define MAX_PROCESSES 65536
#define MAX_SWEEPS 1000

struct process {
	pid_t pid;
	pid_t parent;
	char state;
	bool ours;
};

static struct process processes[MAX_PROCESSES];

static bool read_process(const char *pid, struct process *process)
{
	char path[300], text[512] = "";

	snprintf(path, sizeof(path), "/proc/%s/stat", pid);

	int fd = open(path, O_RDONLY);

	if (fd < 0)
		return false;

	/* "pid (name) state parent", where the name may hold anything. */
	const char *rest = read(fd, text, sizeof(text) - 1) > 0 ? strrchr(text, ')') : NULL;

	close(fd);
	if (rest)
		*process = (struct process){(pid_t)strtol(text, NULL, 10),
					    (pid_t)strtol(rest + 4, NULL, 10), rest[2], false};
	return rest;
}

static int list_processes(void)
{
	DIR *proc = opendir("/proc");
	int count = 0;

	if (!proc)
		err(1, "/proc");
	for (const struct dirent *entry; count < MAX_PROCESSES && (entry = readdir(proc));) {
		if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
			count += read_process(entry->d_name, &processes[count]);
	}
	closedir(proc);
	return count;
}

/* Acts on parents before their children. Returns how many were not yet stopped or dead. */
static int each_descendant(int (*act)(pid_t pid, int argument), int argument)
{
	static pid_t queue[MAX_PROCESSES + 1];
	int count = list_processes(), queued = 1, active = 0;

	queue[0] = getpid();
	for (int next = 0; next < queued; next++) {
		for (struct process *p = processes; p < processes + count; p++) {
			if (p->parent != queue[next] || p->ours)
				continue;
			p->ours = true;
			queue[queued++] = p->pid;
			active += !strchr("TtZX", p->state);
			act(p->pid, argument);
		}
	}
	return active;
}

static int signal_descendants(int signal)
{
	return each_descendant(kill, signal);
}

static int cut_process(pid_t pid, int cut)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);

	DIR *files = opendir(path);
	int process = (int)syscall(SYS_pidfd_open, pid, 0);

	for (const struct dirent *entry; files && (entry = readdir(files));) {
		int fd = (int)syscall(SYS_pidfd_getfd, process, strtol(entry->d_name, NULL, 10), 0);

		if (fd >= 0) {
			set_cut(fd, cut);
			close(fd);
		} else if (errno == EPERM || errno == ENOSYS) {
			warn("cannot reach the sockets of process %d", pid);
			break;
		}
	}
	if (files)
		closedir(files);
	if (process >= 0)
		close(process);
	return 0;
}

/* The second sweep finds the sockets that were being made or accepted during the first. */
static void follow_cut(const char *pidfile)
{
	char path[4096];

	snprintf(path, sizeof(path), "%s" CUT_SUFFIX, pidfile);
	for (int sweep = 0; sweep < 2; sweep++)
		each_descendant(cut_process, access(path, F_OK) == 0);
}

static void freeze(void)
{
	for (int i = 0; i < MAX_SWEEPS && signal_descendants(SIGSTOP); i++)
		usleep(1000);
}

static bool reap(void)
{
	pid_t pid;

	while ((pid = waitpid(-1, NULL, WNOHANG)) > 0)
		;
	return pid == 0;
}

static void kill_all(void)
{
	for (int i = 0; i < MAX_SWEEPS && reap(); i++) {
		signal_descendants(SIGKILL);
		usleep(10000);
	}
}

static void start(char **command)
{
	sigset_t none;

	if (fork() != 0)
		return;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execvp(command[0], command);
	err(127, "%s", command[0]);
}

static void add_line(const char *path, const char *suffix, const char *mode, int number)
{
	char whole[4096];

	snprintf(whole, sizeof(whole), "%s%s", path, suffix);

	FILE *file = fopen(whole, mode);

	if (!file)
		return;
	fprintf(file, "%d\n", number);
	fclose(file);
}

/* The caller goes on once the process id is written. No descriptor of the caller's is kept. */
static void detach(const char *pidfile, const char *log)
{
	int out = open(log, O_WRONLY | O_CREAT | O_APPEND, 0644), in = open("/dev/null", O_RDONLY);
	pid_t pid = out < 0 || in < 0 ? -1 : fork();

	if (pid < 0)
		err(1, "%s", log);
	if (pid > 0) {
		add_line(pidfile, "", "w", pid);
		exit(0);
	}
	setsid();
	dup2(in, STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(out, STDERR_FILENO);
	closefrom(STDERR_FILENO + 1);
	if (chdir("/") < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
		err(1, "cannot detach");
}

int main(int argc, char **argv)
{
	static const int handled[] = {SIGCHLD, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGURG, SIGHUP};
	sigset_t signals;
	int received = 0;

	if (argc < 5)
		errx(2, "usage: keeper PIDFILE LOG SECONDS COMMAND...");
	sigemptyset(&signals);
	for (size_t i = 0; i < sizeof(handled) / sizeof(handled[0]); i++)
		sigaddset(&signals, handled[i]);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	/* A shell leaves some signals ignored in its background jobs, and tasks would inherit that.
	 */
	for (int number = 1; number < SIGRTMIN; number++)
		signal(number, SIG_DFL);
	detach(argv[1], argv[2]);
	alarm((unsigned)strtoul(argv[3], NULL, 10));
	start(argv + 4);
	while (sigwait(&signals, &received) == 0 && received != SIGTERM && received != SIGALRM) {
		if (received == SIGUSR1)
			freeze();
		else if (received == SIGUSR2)
			signal_descendants(SIGCONT);
		else if (received == SIGURG)
			follow_cut(argv[1]);
		else if (received == SIGHUP)
			start(argv + 4);
		if (received != SIGCHLD)
			add_line(argv[1], ".done", "a", received);
		reap();
	}
	kill_all();
	return 0;
}
