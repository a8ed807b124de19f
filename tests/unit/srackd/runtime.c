/* In place of srackd's threads, sockets, log and meters. */
#include <stdarg.h>
#include <stdio.h>

#include "tests/unit/srackd/disk.h"
#include "tests/unit/srackd/site.h"
#include "tools/srackd/runtime/log.h"
#include "tools/srackd/runtime/primary.h"
#include "tools/srackd/runtime/workers.h"
#include "tools/srackd/service.h"
#include "tools/srackd/slurmctld/look.h"

#define MAX_TASKS 256
#define MAX_REPLIES 256

static char lines[1 << 16];

static struct task {
	task_step *run; /* NULL once it has */
	task_step *done;
	void *data;
	bool queued;
	int64_t due_ms; /* 0: it waits for its turn */
} tasks[MAX_TASKS];
static uint32_t task_count;
static int lingers_ms;

static struct open_reply {
	struct connection *connection;
	struct connection_reply reply;
	uint64_t sent_bytes;
} replies[MAX_REPLIES];
static uint32_t reply_count;

PRINTF_LIKE(1, 0)
static void add_line(const char *format, va_list args)
{
	if (strlen(lines) > sizeof(lines) - 2048)
		lines[0] = '\0';

	char *end = lines + strlen(lines);

	vsnprintf(end, 1024, format, args);
	memcpy(end + strlen(end), "\n", sizeof("\n"));
}

void log_line(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_line(format, args);
	va_end(args);
}

void log_sparingly(const char *format, ...) __attribute__((alias("log_line")));

const char *take_log(void)
{
	static char taken[sizeof(lines)];

	memcpy(taken, lines, strlen(lines) + 1);
	lines[0] = '\0';
	return taken;
}

bool has_logged(const char *text)
{
	return contains(lines, text);
}

static void add_task(struct task task)
{
	cr_assert_lt(task_count, MAX_TASKS);
	tasks[task_count++] = task;
}

void workers_queue(task_step *run, task_step *done, void *data)
{
	add_task((struct task){run, done, data, true, 0});
}

bool workers_spawn(task_step *run, task_step *done, void *data)
{
	add_task((struct task){run, done, data, false, 0});
	return true;
}

void workers_linger(int ms)
{
	lingers_ms += ms;
}

/* Returns whether the task has ended. */
static bool advance(struct task *task)
{
	if (!task->due_ms)
		task->due_ms = now_ms() + (task->queued ? site.call_ms : 0);
	if (task->run && now_ms() >= task->due_ms) {
		lingers_ms = 0;
		task->run(task->data);
		task->run = NULL;
		task->due_ms += lingers_ms;
	}
	return now_ms() >= task->due_ms;
}

static struct open_reply *reply_of(const struct connection *connection)
{
	for (uint32_t i = 0; i < reply_count; i++) {
		if (replies[i].connection == connection)
			return &replies[i];
	}
	return NULL;
}

static void end_reply(struct open_reply *open)
{
	open->reply.release(open->reply.data);
	memmove(open, open + 1, (size_t)(replies + --reply_count - open) * sizeof(*open));
}

/* A disk that works, and a peer that reads, take no time. */
static void write_and_reply(void)
{
	disk_tick();
	for (uint32_t i = 0; i < reply_count;) {
		struct open_reply *open = &replies[i];

		if (open->connection->closing)
			end_reply(open);
		else if (!open->reply.advance(open->reply.data))
			i++;
	}
}

void workers_tick(void)
{
	bool queue_is_busy = false;

	for (uint32_t i = 0; i < task_count;) {
		struct task task = tasks[i];

		if ((task.queued && queue_is_busy) || !advance(&tasks[i])) {
			queue_is_busy |= task.queued;
			i++;
			continue;
		}
		memmove(&tasks[i], &tasks[i + 1], (--task_count - i) * sizeof(task));
		task.done(task.data);
	}
	write_and_reply();
}

bool workers_are_idle(void)
{
	return task_count == 0;
}

struct connection *connection_open(uid_t user, struct host *host)
{
	struct connection *connection = alloc_array(1, sizeof(*connection));

	*connection =
		(struct connection){.user = user, .host = host, .inbox = json_object_new_array()};
	return connection;
}

void connection_close(struct connection *connection)
{
	struct open_reply *open = reply_of(connection);

	if (open)
		end_reply(open);
	service_hang_up(connection);
	json_object_put(connection->inbox);
	free(connection);
}

void connection_say(struct connection *connection, json_object *message)
{
	if (!connection->closing)
		service_receive(connection, message);
	json_object_put(message);
	write_and_reply();
}

uid_t connection_user(const struct connection *connection)
{
	return connection->user;
}

bool connection_is_trusted(const struct connection *connection)
{
	return connection->user == 0;
}

void connection_attach(struct connection *connection, void *node)
{
	connection->attached = node;
}

void *connection_node(const struct connection *connection)
{
	return connection->attached;
}

void connection_send(struct connection *connection, json_object *message)
{
	struct open_reply *open = reply_of(connection);

	if (open)
		open->sent_bytes += strlen(json_object_to_json_string(message));
	json_object_array_add(connection->inbox, message);
}

uint64_t connection_sent_bytes(const struct connection *connection)
{
	return reply_of(connection)->sent_bytes;
}

void connection_start_reply(struct connection *connection, struct connection_reply reply)
{
	cr_assert_lt(reply_count, MAX_REPLIES);
	replies[reply_count++] = (struct open_reply){connection, reply, 0};
}

void connection_stop_reading(struct connection *connection)
{
	(void)connection;
}

void connection_finish(struct connection *connection)
{
	connection->closing = true;
}

void connection_drop(struct connection *connection, const char *why)
{
	if (why)
		log_line("dropped a connection: %s", why);
	connection->closing = true;
}

/* The stand-in for slurmctld lists all of its few jobs. */
void look_survey(struct look *look)
{
	(void)look;
}

void primary_stand_down(void)
{
	abort();
}

struct meters *redfish_start(const struct power_config *config)
{
	(void)config;
	return NULL;
}

void redfish_stop(struct meters *meters)
{
	(void)meters;
}

struct meter_reading redfish_read(struct meters *meters, uint32_t rule)
{
	(void)meters, (void)rule;
	site.meter.read_ms = now_ms();
	return site.meter;
}
