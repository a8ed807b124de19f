#include "tools/srackd/slurmctld/deferred.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "tools/srackd/model/job.h"
#include "tools/srackd/model/world.h"
#include "tools/srackd/slurmctld/poll.h"

#define LONGEST_MS 5000

struct deferred {
	TAILQ_ENTRY(deferred) entry;
	void *sender; /* NULL: gone */
	json_object *message;
	deferred_handler *handler;
	int64_t since_ms;
};

static TAILQ_HEAD(, deferred) waiting = TAILQ_HEAD_INITIALIZER(waiting);

static bool is_known(json_object *message)
{
	bool has_job = true, has_run = true;
	const struct job *job = job_find(json_read_u32(message, "job_id", &has_job));
	uint32_t run = json_read_u32(message, "run", &has_run);

	return job && has_run && job->run >= run;
}

void deferred_handle(void *sender, json_object *message, deferred_handler *handler)
{
	if (is_known(message)) {
		handler(sender, message);
		return;
	}

	struct deferred *deferred = alloc_array(1, sizeof(*deferred));

	*deferred = (struct deferred){
		.sender = sender,
		.message = json_object_get(message),
		.handler = handler,
		.since_ms = now_ms(),
	};
	TAILQ_INSERT_TAIL(&waiting, deferred, entry);
	poll_soon();
	poll_tick();
}

static void drop(struct deferred *deferred)
{
	TAILQ_REMOVE(&waiting, deferred, entry);
	json_object_put(deferred->message);
	free(deferred);
}

void deferred_tick(void)
{
	for (struct deferred *deferred = TAILQ_FIRST(&waiting), *next; deferred; deferred = next) {
		next = TAILQ_NEXT(deferred, entry);
		if (world_polled_ms() < deferred->since_ms &&
		    ms_since(deferred->since_ms) < LONGEST_MS)
			break;
		if (deferred->sender)
			deferred->handler(deferred->sender, deferred->message);
		drop(deferred);
	}
}

void deferred_forget(const void *sender)
{
	struct deferred *deferred;

	TAILQ_FOREACH(deferred, &waiting, entry)
	{
		if (deferred->sender == sender)
			deferred->sender = NULL;
	}
}

void deferred_clear(void)
{
	for (struct deferred *deferred = TAILQ_FIRST(&waiting), *next; deferred; deferred = next) {
		next = TAILQ_NEXT(deferred, entry);
		drop(deferred);
	}
}
