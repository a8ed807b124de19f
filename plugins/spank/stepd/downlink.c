#include "plugins/spank/stepd/downlink.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "plugins/node/identity.h"
#include "plugins/node/thread.h"
#include "plugins/spank/shared/settings.h"
#include "plugins/spank/shared/step_socket.h"

#define RETRY_US 500000

enum reach {
	REACH_UNKNOWN,
	REACH_UP,
	REACH_DOWN
};

static struct {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct downlink_listener listener;
	char *path;
	uint32_t job_id;
	uint32_t run;
	int fd;
	enum reach reach;
} line = {.lock = PTHREAD_MUTEX_INITIALIZER,
	  .changed = PTHREAD_COND_INITIALIZER,
	  .fd = -1,
	  .reach = REACH_DOWN};

json_object *downlink_message(const char *type)
{
	json_object *message = message_create(type);

	json_put_int(message, "job_id", line.job_id);
	json_put_int(message, "run", line.run);
	return message;
}

bool downlink_send(json_object *message)
{
	pthread_mutex_lock(&line.lock);

	/* slurmd takes note of some, even if it cannot pass them on. */
	bool sent = line.fd >= 0 && step_socket_send(line.fd, message) && line.reach != REACH_DOWN;

	pthread_mutex_unlock(&line.lock);
	json_object_put(message);
	return sent;
}

bool downlink_has_slurmd(void)
{
	pthread_mutex_lock(&line.lock);

	bool has = line.fd >= 0;

	pthread_mutex_unlock(&line.lock);
	return has;
}

static void set_reach(enum reach reach, int fd)
{
	pthread_mutex_lock(&line.lock);
	line.reach = reach;
	line.fd = fd;
	pthread_cond_broadcast(&line.changed);
	pthread_mutex_unlock(&line.lock);
}

static void attach(void)
{
	int fd = step_socket_connect(line.path);

	set_reach(fd < 0 ? REACH_DOWN : REACH_UNKNOWN, fd);
	downlink_send(downlink_message("attach"));
}

/* No mask keeps out the signal that glibc sends every thread when slurmstepd changes its user. */
static json_object *next_message(int fd)
{
	while (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1) < 0) {
		if (errno != EINTR)
			return NULL;
	}
	return step_socket_receive(fd);
}

static void serve(int fd)
{
	for (json_object *message; (message = next_message(fd)); json_object_put(message)) {
		bool ok = true, up = json_read_bool(message, "up", &ok);

		if (!message_is(message, "link")) {
			line.listener.received(message);
			continue;
		}
		set_reach(up ? REACH_UP : REACH_DOWN, fd);
		if (up)
			line.listener.came_up();
	}
	set_reach(REACH_DOWN, -1);
	close(fd);
}

static void *run_downlink(void *unused)
{
	(void)unused;
	for (;; attach()) {
		if (line.fd >= 0)
			serve(line.fd);
		usleep(RETRY_US);
	}
	return NULL;
}

bool downlink_start(uint32_t job_id, uint32_t run, struct downlink_listener listener)
{
	char *path = identity_spool_path(AGENT_SOCKET);

	if (!path)
		return false;
	line.path = path;
	line.job_id = job_id;
	line.run = run;
	line.listener = listener;
	/* The first try is made here, while slurmstepd is certain to be root. */
	attach();
	if (thread_start("nvl72-step", run_downlink, NULL))
		return true;
	set_reach(REACH_DOWN, -1);
	return false;
}

bool downlink_wait(const bool *flag, int timeout_ms, bool patient)
{
	struct timespec until = timespec_of_ms(monotonic_ms() + timeout_ms);

	pthread_mutex_lock(&line.lock);
	while (!*flag && (patient || line.reach != REACH_DOWN) &&
	       pthread_cond_clockwait(&line.changed, &line.lock, CLOCK_MONOTONIC, &until) == 0)
		;

	bool set = *flag;

	pthread_mutex_unlock(&line.lock);
	return set;
}

void downlink_set(bool *flag)
{
	pthread_mutex_lock(&line.lock);
	*flag = true;
	pthread_cond_broadcast(&line.changed);
	pthread_mutex_unlock(&line.lock);
}
