#include "plugins/failover/aborter.h"

#include <src/common/slurm_protocol_api.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/base/alloc.h"

#define MAX_THREADS 16
#define REPLY_TIMEOUT_MS 1000

struct target {
	char *name;
	int index;
	uint16_t protocol;
	bool batch_host;
	atomic_bool done;
};

struct aborter {
	uint32_t job_id;
	struct target *targets;
	uint32_t count;
	atomic_uint next;
	atomic_uint users; /* the failover and each thread */
	atomic_bool released;
};

static void drop_user(struct aborter *aborter)
{
	if (--aborter->users)
		return;
	for (uint32_t i = 0; i < aborter->count; i++)
		free(aborter->targets[i].name);
	free(aborter->targets);
	free(aborter);
}

static bool send_abort(uint32_t job_id, const struct target *target, bool script)
{
	signal_tasks_msg_t request = {
		.flags = KILL_STEPS_ONLY,
		.signal = SIG_ABORT,
		.step_id = {.job_id = job_id, .step_id = NO_VAL, .step_het_comp = NO_VAL},
	};
	slurm_msg_t message;
	int answer = 0;

	if (script) {
		request.flags = 0;
		request.step_id.step_id = SLURM_BATCH_SCRIPT;
	}
	slurm_msg_t_init(&message);
	slurm_msg_set_r_uid(&message, SLURM_AUTH_UID_ANY);
	message.msg_type = REQUEST_SIGNAL_TASKS;
	message.protocol_version = target->protocol;
	message.data = &request;
	return slurm_conf_get_addr(target->name, &message.address, 0) == SLURM_SUCCESS &&
	       slurm_send_recv_rc_msg_only_one(&message, &answer, REPLY_TIMEOUT_MS) == 0;
}

static void *send_aborts(void *context)
{
	struct aborter *aborter = context;

	for (uint32_t i; !aborter->released && (i = aborter->next++) < aborter->count;) {
		struct target *target = &aborter->targets[i];

		/* The script goes first, so that it does not carry on after its step. */
		if (!target->batch_host || send_abort(aborter->job_id, target, true))
			send_abort(aborter->job_id, target, false);
		target->done = true;
	}
	drop_user(aborter);
	return NULL;
}

struct aborter *aborter_start(const job_record_t *job)
{
	struct aborter *aborter = alloc_array(1, sizeof(*aborter));
	node_record_t *node;

	aborter->job_id = job->job_id;
	aborter->users = 1;
	aborter->targets =
		alloc_array((size_t)bit_set_count(job->node_bitmap_cg), sizeof(struct target));
	for (int i = 0; (node = next_node_bitmap(job->node_bitmap_cg, &i)); i++) {
		aborter->targets[aborter->count++] = (struct target){
			.name = alloc_string(node->name),
			.index = i,
			.protocol = node->protocol_version,
			.batch_host = xstrcmp(node->name, job->batch_host) == 0,
		};
	}
	for (uint32_t i = 0; i < MIN(aborter->count, MAX_THREADS); i++) {
		pthread_t thread;

		aborter->users++;
		if (pthread_create(&thread, NULL, send_aborts, aborter) == 0) {
			pthread_detach(thread);
			continue;
		}
		/* With no thread at all, Slurm's own teardown still does the work. */
		aborter->users--;
		aborter->released = i == 0;
		break;
	}
	return aborter;
}

bool aborter_is_busy(const struct aborter *aborter, bitstr_t *ignored)
{
	for (uint32_t i = 0; aborter && !aborter->released && i < aborter->count; i++) {
		if (!aborter->targets[i].done && !bit_test(ignored, aborter->targets[i].index))
			return true;
	}
	return false;
}

void aborter_release(struct aborter *aborter)
{
	if (!aborter)
		return;
	aborter->released = true;
	drop_user(aborter);
}
