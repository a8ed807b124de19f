#include "tests/bench/fleet/nodes.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "common/base/alloc.h"

#define REPORTERS 64
#define LOOK_US 2000
#define SECOND_US 1000000

/* slurmd spreads its reports only for a job of more nodes. */
#define MOST_UNSPREAD 64

struct node {
	bool is_aborted, is_ending;
	struct termination termination;
	int64_t terminated_us;
	int64_t report_us; /* 0: not known yet, or done */
};

static struct {
	pthread_mutex_t lock;
	pthread_cond_t any_due;
	struct node *nodes;
	uint32_t count, ending;
	uint32_t *due, due_count;
	void (*report)(uint32_t node, uint32_t job_id);
} fleet = {.lock = PTHREAD_MUTEX_INITIALIZER, .any_due = PTHREAD_COND_INITIALIZER};

static int64_t now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (int64_t)now.tv_sec * SECOND_US + now.tv_nsec / 1000;
}

/* slurmd looks for the end of the steps after these pauses, and then once a second. */
static int64_t next_look_us(const struct node *node)
{
	static const int64_t pauses_us[] = {20000, 50000, 100000, 500000};
	int64_t look_us = node->terminated_us;

	for (size_t i = 0; !i || look_us < now_us(); i++)
		look_us += i < ARRAY_COUNT(pauses_us) ? pauses_us[i] : SECOND_US;
	return look_us;
}

/* Each node has a slot of EpilogMsgTime, in a cycle on the wall clock. */
static void plan_report(struct node *node)
{
	const struct termination *given = &node->termination;
	int64_t cycle_us = (int64_t)given->job_nodes * given->epilog_msg_us;
	int64_t slot_us = (int64_t)given->place * given->epilog_msg_us;

	node->report_us = next_look_us(node);
	if (given->job_nodes > MOST_UNSPREAD)
		node->report_us += (slot_us - node->report_us % cycle_us + cycle_us) % cycle_us;
}

void nodes_take_launch(void)
{
	pthread_mutex_lock(&fleet.lock);
	for (uint32_t n = 0; n < fleet.count; n++)
		fleet.nodes[n].is_aborted = false;
	pthread_mutex_unlock(&fleet.lock);
}

void nodes_take_termination(uint32_t number, struct termination termination)
{
	struct node *node = &fleet.nodes[number];

	pthread_mutex_lock(&fleet.lock);
	if (!node->is_ending) {
		node->is_ending = true;
		fleet.ending++;
		node->termination = termination;
		node->terminated_us = now_us() + termination.delay_us;
		if (node->is_aborted || !termination.ignores_sigterm)
			plan_report(node);
	}
	pthread_mutex_unlock(&fleet.lock);
}

void nodes_take_abort(uint32_t number)
{
	struct node *node = &fleet.nodes[number];

	pthread_mutex_lock(&fleet.lock);
	node->is_aborted = true;
	if (node->is_ending && !node->report_us)
		plan_report(node);
	pthread_mutex_unlock(&fleet.lock);
}

static void *find_due(void *unused)
{
	for (;; usleep(LOOK_US)) {
		int64_t now = now_us();

		pthread_mutex_lock(&fleet.lock);
		for (uint32_t n = 0; fleet.ending && n < fleet.count; n++) {
			struct node *node = &fleet.nodes[n];

			if (!node->report_us || node->report_us > now ||
			    fleet.due_count == fleet.count)
				continue;
			node->report_us = 0;
			node->is_ending = false;
			fleet.ending--;
			fleet.due[fleet.due_count++] = n;
			pthread_cond_signal(&fleet.any_due);
		}
		pthread_mutex_unlock(&fleet.lock);
	}
	return unused;
}

static void *report_due(void *unused)
{
	for (;;) {
		pthread_mutex_lock(&fleet.lock);
		while (!fleet.due_count)
			pthread_cond_wait(&fleet.any_due, &fleet.lock);

		uint32_t node = fleet.due[--fleet.due_count];
		uint32_t job_id = fleet.nodes[node].termination.job_id;

		pthread_mutex_unlock(&fleet.lock);
		fleet.report(node, job_id);
	}
	return unused;
}

void nodes_start(uint32_t count, void (*report)(uint32_t node, uint32_t job_id))
{
	pthread_t thread;

	fleet.count = count;
	fleet.nodes = alloc_array(count, sizeof(*fleet.nodes));
	fleet.due = alloc_array(count, sizeof(*fleet.due));
	fleet.report = report;
	for (int i = 0; i <= REPORTERS; i++) {
		if (pthread_create(&thread, NULL, i ? report_due : find_due, NULL) != 0)
			abort();
	}
}
