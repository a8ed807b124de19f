#include "plugins/node/gpu_reader.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <slurm/spank.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "plugins/node/spawn.h"

#define PROGRAM "nvl72_nvml"

/* Waits are counted in these steps, so that a node that stood still sees no hang in that. */
#define STEP_MS 250

/* A process that is stuck in the driver cannot die. */
#define REAP_MS 1000

static struct {
	pthread_once_t once;
	int program; /* kept open, so that an upgrade of the package brings no other build */
	int events[2];
	atomic_bool has_hung;

	pthread_mutex_t lock; /* for all that follows */
	pid_t pid;	      /* 0: none, or it has been reaped */
	int socket;	      /* -1: the process does not run, or has been killed */
	uint64_t opening;     /* counts its starts */
	uint32_t users;	      /* of this start */
	struct gpu_list list;
} reader = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER, .socket = -1};

/* It is installed beside this code. */
static void prepare(void)
{
	Dl_info library = {.dli_fname = ""};

	dladdr((void *)prepare, &library);

	char *path = file_beside(library.dli_fname, PROGRAM);

	reader.program = open(path, O_RDONLY | O_CLOEXEC);
	if (reader.program < 0)
		slurm_error("nvl72: the GPUs cannot be read: cannot open %s: %m", path);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, reader.events) != 0)
		reader.events[0] = reader.events[1] = -1;
	free(path);
}

int gpu_reader_events(void)
{
	pthread_once(&reader.once, prepare);
	return reader.events[0];
}

static void note_wait(const struct gpu_user *user, int64_t *waited_ms)
{
	*waited_ms += STEP_MS;
	if (user->waiting)
		user->waiting(*waited_ms);
}

/* Returns for how long it has waited. */
static int64_t take_turn(const struct gpu_user *user)
{
	for (int64_t waited_ms = 0;; note_wait(user, &waited_ms)) {
		struct timespec until = timespec_of_ms(monotonic_ms() + STEP_MS);

		if (pthread_mutex_clocklock(&reader.lock, CLOCK_MONOTONIC, &until) == 0)
			return waited_ms;
	}
}

/* Returns whether no process is left. */
static bool reap(int64_t most_ms)
{
	for (int64_t until_ms = monotonic_ms() + most_ms; reader.pid; usleep(2000)) {
		if (waitpid(reader.pid, NULL, WNOHANG) != 0)
			reader.pid = 0;
		if (!reader.pid || monotonic_ms() >= until_ms)
			break;
	}
	return !reader.pid;
}

static void stop(void)
{
	if (reader.socket < 0)
		return;
	close(reader.socket);
	reader.socket = -1;
	reader.users = 0;
	reader.opening++;
	if (!reap(0))
		kill(reader.pid, SIGKILL);
	reap(REAP_MS);
}

static bool receive(const struct gpu_user *user, int64_t waited_ms, int64_t most_ms, void *answer,
		    size_t size)
{
	struct pollfd end = {.fd = reader.socket, .events = POLLIN};

	for (int64_t until_ms = waited_ms + most_ms; poll(&end, 1, STEP_MS) <= 0;
	     note_wait(user, &waited_ms)) {
		if (waited_ms >= until_ms) {
			slurm_error("nvl72: NVML has not answered for %d s; killing " PROGRAM,
				    (int)(most_ms / 1000));
			reader.has_hung = true;
			return false;
		}
	}
	return recv(reader.socket, answer, size, MSG_DONTWAIT) == (ssize_t)size;
}

/* Returns 0 or an errno. */
static int spawn(int input)
{
	posix_spawn_file_actions_t files;
	char path[sizeof("/proc/self/fd/2147483647")];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", reader.program);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&files, reader.events[1], STDOUT_FILENO);
	return spawn_child(&reader.pid, path, &files, 0, (char *[]){PROGRAM, NULL}, environ);
}

/* While an earlier process is stuck, another would only get stuck too. */
static bool start(const struct gpu_user *user, int64_t waited_ms)
{
	int ends[2];

	if (!reap(0)) {
		reader.has_hung = true;
		return false;
	}
	if (reader.program < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return false;

	int error = spawn(ends[1]);

	close(ends[1]);
	reader.socket = ends[0];
	reader.opening++;
	if (error) {
		reader.pid = 0;
		slurm_error("nvl72: cannot run " PROGRAM ": %s", strerror(error));
	}
	if (!error &&
	    receive(user, waited_ms, GPU_READER_START_MS, &reader.list, sizeof(reader.list)))
		return true;
	stop();
	return false;
}

bool gpu_reader_open(struct gpu_user *user, struct gpu_list *list)
{
	pthread_once(&reader.once, prepare);

	int64_t waited_ms = take_turn(user);
	bool runs = reader.socket >= 0 || start(user, waited_ms);

	reader.users += runs && user->opening != reader.opening;
	user->opening = runs ? reader.opening : 0;
	*list = runs ? reader.list : (struct gpu_list){0};
	pthread_mutex_unlock(&reader.lock);
	return runs;
}

void gpu_reader_close(struct gpu_user *user)
{
	if (!user->opening)
		return;
	take_turn(user);
	if (user->opening == reader.opening && --reader.users == 0)
		stop();
	user->opening = 0;
	pthread_mutex_unlock(&reader.lock);
}

bool gpu_reader_ask(struct gpu_user *user, struct gpu_request request, void *answer, size_t size)
{
	if (!user->opening)
		return false;

	int64_t waited_ms = take_turn(user);
	bool is_open = user->opening == reader.opening;
	bool answered =
		is_open &&
		send(reader.socket, &request, sizeof(request), MSG_NOSIGNAL) == sizeof(request) &&
		receive(user, waited_ms, GPU_READER_CALL_MS, answer, size);

	if (is_open && !answered)
		stop();
	if (!answered)
		user->opening = 0;
	pthread_mutex_unlock(&reader.lock);
	return answered;
}

bool gpu_reader_has_hung(void)
{
	return atomic_exchange(&reader.has_hung, false);
}
