#include "plugins/spank/slurmd/relay.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "plugins/node/linked.h"
#include "plugins/node/thread.h"
#include "plugins/node/uplink.h"
#include "plugins/spank/shared/step_socket.h"

/* A step beyond this runs without checkpoints, and is never paused. */
#define MAX_STEPS 1024

/* Only the relay's thread changes these, under the lock. The first place is the listener's. */
static struct {
	pthread_mutex_t lock;
	struct pollfd sockets[1 + MAX_STEPS];
	struct relay_step steps[1 + MAX_STEPS];
	uint32_t count;
	void (*task_failed)(void);
} relay = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void tell_link(int fd, bool up)
{
	json_object *message = message_create("link");

	json_put_bool(message, "up", up);
	json_put_bool(message, "expected", up || linked_lately());
	step_socket_send(fd, message);
	json_object_put(message);
}

void relay_link_changed(bool up)
{
	linked_note();
	pthread_mutex_lock(&relay.lock);
	for (uint32_t i = 1; i < relay.count; i++)
		tell_link(relay.sockets[i].fd, up);
	pthread_mutex_unlock(&relay.lock);
}

void relay_deliver(json_object *message)
{
	bool ok = true;
	uint32_t job_id = json_read_u32(message, "job_id", &ok);

	pthread_mutex_lock(&relay.lock);
	for (uint32_t i = 1; ok && i < relay.count; i++) {
		if (relay.steps[i].job_id == job_id)
			step_socket_send(relay.sockets[i].fd, message);
	}
	pthread_mutex_unlock(&relay.lock);
}

bool relay_has_steps(void)
{
	pthread_mutex_lock(&relay.lock);

	bool any = relay.count > 1;

	pthread_mutex_unlock(&relay.lock);
	return any;
}

uint32_t relay_job_of_stepd(pid_t pid)
{
	uint32_t job_id = 0;

	pthread_mutex_lock(&relay.lock);
	for (uint32_t i = 1; !job_id && i < relay.count; i++) {
		if (relay.steps[i].stepd == pid)
			job_id = relay.steps[i].job_id;
	}
	pthread_mutex_unlock(&relay.lock);
	return job_id;
}

struct relay_step *relay_list_steps(uint32_t *count)
{
	pthread_mutex_lock(&relay.lock);

	struct relay_step *steps = alloc_array(relay.count, sizeof(*steps));

	*count = 0;
	for (uint32_t i = 1; i < relay.count; i++) {
		if (relay.steps[i].job_id)
			steps[(*count)++] = relay.steps[i];
	}
	pthread_mutex_unlock(&relay.lock);
	return steps;
}

static pid_t pid_of_peer(int fd)
{
	struct ucred peer = {0};

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
	return peer.pid;
}

static void add_step(void)
{
	int fd = step_socket_accept(relay.sockets[0].fd);

	if (fd < 0) {
		usleep(10000); /* out of descriptors, perhaps */
		return;
	}
	pthread_mutex_lock(&relay.lock);
	if (relay.count <= MAX_STEPS) {
		relay.steps[relay.count] = (struct relay_step){.stepd = pid_of_peer(fd)};
		relay.sockets[relay.count++] = (struct pollfd){.fd = fd, .events = POLLIN};
		tell_link(fd, uplink_is_up());
	} else {
		close(fd);
	}
	pthread_mutex_unlock(&relay.lock);
}

static void read_step(uint32_t i)
{
	json_object *message = step_socket_receive(relay.sockets[i].fd);
	bool ok = true;

	pthread_mutex_lock(&relay.lock);
	if (message) {
		relay.steps[i].job_id = json_read_u32(message, "job_id", &ok);
		relay.steps[i].run = json_read_u32(message, "run", &ok);
	} else {
		close(relay.sockets[i].fd);
		relay.sockets[i] = relay.sockets[--relay.count];
		relay.steps[i] = relay.steps[relay.count];
	}
	pthread_mutex_unlock(&relay.lock);
	if (message && message_is(message, "task_failed")) {
		uplink_note_failed_task(json_read_u32(message, "job_id", &ok),
					json_read_u32(message, "run", &ok));
		relay.task_failed();
	}
	if (message && !message_is(message, "attach"))
		uplink_send(message);
	else
		json_object_put(message);
}

static void *run_relay(void *unused)
{
	int64_t noted_ms = 0;

	(void)unused;
	for (;;) {
		if (uplink_is_up() && monotonic_ms() - noted_ms >= LINKED_NOTE_MS / 2) {
			linked_note();
			noted_ms = monotonic_ms();
		}
		if (poll(relay.sockets, relay.count, LINKED_NOTE_MS / 2) <= 0)
			continue;
		for (uint32_t i = relay.count - 1; i > 0; i--) {
			if (relay.sockets[i].revents)
				read_step(i);
		}
		if (relay.sockets[0].revents)
			add_step();
	}
	return NULL;
}

void relay_start(const char *socket_path, void (*task_failed)(void))
{
	relay.task_failed = task_failed;
	relay.sockets[0] = (struct pollfd){.fd = step_socket_listen(socket_path), .events = POLLIN};
	relay.count = 1;
	if (relay.sockets[0].fd >= 0)
		thread_start("nvl72-relay", run_relay, NULL);
	else
		slurm_error("nvl72: jobs get no checkpoints here: cannot listen on %s: %m",
			    socket_path);
}
