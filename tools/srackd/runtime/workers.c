#include "tools/srackd/runtime/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "tools/srackd/runtime/now.h"

#define CREDENTIAL_THREADS 2
#define RESULTS_AT_ONCE 64

struct task {
	task_step *run;
	task_step *done;
	void *data;
	STAILQ_ENTRY(task) entry;
};

/* Tasks that wait for the same threads. */
struct lane {
	pthread_mutex_t lock;
	pthread_cond_t queued;
	STAILQ_HEAD(, task) queue;
};

static struct lane slurmctld_lane, disk_lane, credential_lane;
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

static void *run_lane(void *context)
{
	struct lane *lane = context;

	for (;;) {
		pthread_mutex_lock(&lane->lock);
		while (STAILQ_EMPTY(&lane->queue))
			pthread_cond_wait(&lane->queued, &lane->lock);

		struct task *task = STAILQ_FIRST(&lane->queue);

		STAILQ_REMOVE_HEAD(&lane->queue, entry);
		pthread_mutex_unlock(&lane->lock);
		run_task(task);
	}
	return NULL;
}

static void take_results(evutil_socket_t fd, short events, void *unused)
{
	void *addresses[RESULTS_AT_ONCE];
	ssize_t size = read(fd, addresses, sizeof(addresses));

	(void)events, (void)unused;
	for (ssize_t i = 0; i < size / (ssize_t)sizeof(*addresses); i++) {
		struct task *task = addresses[i];

		now_update();
		task->done(task->data);
		free(task);
	}
}

static bool start_thread(void *(*run)(void *), void *context)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, run, context) == 0 && pthread_detach(thread) == 0;
}

static bool start_lane(struct lane *lane, int threads)
{
	bool ok = true;

	pthread_mutex_init(&lane->lock, NULL);
	pthread_cond_init(&lane->queued, NULL);
	STAILQ_INIT(&lane->queue);
	for (int i = 0; ok && i < threads; i++)
		ok = start_thread(run_lane, lane);
	return ok;
}

bool workers_start(struct event_base *base)
{
	return pipe2(finished, O_CLOEXEC) == 0 &&
	       event_add(event_new(base, finished[0], EV_READ | EV_PERSIST, take_results, NULL),
			 NULL) == 0 &&
	       start_lane(&slurmctld_lane, 1) && start_lane(&disk_lane, 1) &&
	       start_lane(&credential_lane, CREDENTIAL_THREADS);
}

static void enter(struct lane *lane, struct task *task)
{
	pthread_mutex_lock(&lane->lock);
	STAILQ_INSERT_TAIL(&lane->queue, task, entry);
	pthread_cond_signal(&lane->queued);
	pthread_mutex_unlock(&lane->lock);
}

void workers_queue(task_step *run, task_step *done, void *data)
{
	enter(&slurmctld_lane, task_create(run, done, data));
}

void workers_use_disk(task_step *run, task_step *done, void *data)
{
	enter(&disk_lane, task_create(run, done, data));
}

void workers_authenticate(task_step *run, task_step *done, void *data)
{
	enter(&credential_lane, task_create(run, done, data));
}

bool workers_spawn(task_step *run, task_step *done, void *data)
{
	struct task *task = task_create(run, done, data);

	if (start_thread(run_task, task))
		return true;
	free(task);
	return false;
}
