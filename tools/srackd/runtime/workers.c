#include "tools/srackd/runtime/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "tools/srackd/runtime/now.h"

struct task {
	task_step *run;
	task_step *done;
	void *data;
	STAILQ_ENTRY(task) entry;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t queued = PTHREAD_COND_INITIALIZER;
static STAILQ_HEAD(, task) queue = STAILQ_HEAD_INITIALIZER(queue);
static int finished[2]; /* carries the addresses of tasks that have run */

static struct task *task_create(task_step *run, task_step *done, void *data)
{
	struct task *task = alloc_array(1, sizeof(*task));

	*task = (struct task){.run = run, .done = done, .data = data};
	return task;
}

static void *run_task(void *context)
{
	struct task *task = context;

	task->run(task->data);
	while (write(finished[1], &context, sizeof(context)) < 0 && errno == EINTR)
		;
	return NULL;
}

static void *run_queue(void *unused)
{
	(void)unused;
	for (;;) {
		pthread_mutex_lock(&lock);
		while (STAILQ_EMPTY(&queue))
			pthread_cond_wait(&queued, &lock);

		struct task *task = STAILQ_FIRST(&queue);

		STAILQ_REMOVE_HEAD(&queue, entry);
		pthread_mutex_unlock(&lock);
		run_task(task);
	}
	return NULL;
}

static void take_result(evutil_socket_t fd, short events, void *unused)
{
	void *address = NULL;

	(void)events, (void)unused;
	if (read(fd, &address, sizeof(address)) != sizeof(address))
		return;

	struct task *task = address;

	now_update();
	task->done(task->data);
	free(task);
}

static bool start_thread(void *(*run)(void *), void *context)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, run, context) == 0 && pthread_detach(thread) == 0;
}

bool workers_start(struct event_base *base)
{
	return pipe2(finished, O_CLOEXEC) == 0 &&
	       event_add(event_new(base, finished[0], EV_READ | EV_PERSIST, take_result, NULL),
			 NULL) == 0 &&
	       start_thread(run_queue, NULL);
}

void workers_queue(task_step *run, task_step *done, void *data)
{
	struct task *task = task_create(run, done, data);

	pthread_mutex_lock(&lock);
	STAILQ_INSERT_TAIL(&queue, task, entry);
	pthread_cond_signal(&queued);
	pthread_mutex_unlock(&lock);
}

bool workers_spawn(task_step *run, task_step *done, void *data)
{
	struct task *task = task_create(run, done, data);

	if (start_thread(run_task, task))
		return true;
	free(task);
	return false;
}
