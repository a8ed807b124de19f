#include "plugins/failover/caller.h"

#include <src/common/slurm_protocol_api.h>
#include <stdlib.h>

#include "common/base/alloc.h"

/* A call to a dark node takes TCPTimeout, so there are enough for several dark racks. */
#define MAX_THREADS 128

struct caller {
	caller_call *call;
	void *context;
	struct callee *callees;
	uint32_t count;
	atomic_uint users; /* the owner and each thread */
	atomic_int queued; /* calls */
	atomic_bool released;
};

struct caller *caller_create(bitstr_t *nodes, caller_call *call, void *context)
{
	struct caller *caller = alloc_array(1, sizeof(*caller));
	node_record_t *node;

	caller->call = call;
	caller->context = context;
	caller->users = 1;
	caller->callees = alloc_array((size_t)bit_set_count(nodes), sizeof(struct callee));
	for (int i = 0; (node = next_node_bitmap(nodes, &i)); i++) {
		caller->callees[caller->count++] = (struct callee){
			.name = alloc_string(node->name),
			.index = i,
			.protocol = node->protocol_version,
		};
	}
	return caller;
}

static void drop_user(struct caller *caller)
{
	if (--caller->users)
		return;
	for (uint32_t i = 0; i < caller->count; i++)
		free(caller->callees[i].name);
	free(caller->callees);
	free(caller->context);
	free(caller);
}

static bool change_state(struct callee *callee, enum call_state from, enum call_state to)
{
	return atomic_compare_exchange_strong(&callee->state, &from, to);
}

static bool start_thread(struct caller *caller);

/* Each starts the next, so that the owner, who holds slurmctld's locks, starts only one. */
static void *make_calls(void *context)
{
	struct caller *caller = context;
	bool has_successor = false;

	for (uint32_t i = 0; !caller->released && i < caller->count; i++) {
		struct callee *callee = &caller->callees[i];

		if (callee->state != CALL_QUEUED ||
		    !change_state(callee, CALL_QUEUED, CALL_UNDER_WAY))
			continue;
		if (--caller->queued > 0 && !has_successor && caller->users <= MAX_THREADS)
			has_successor = start_thread(caller);
		if (caller->call(caller->context, callee))
			callee->answered = true;
		callee->state = CALL_OVER;
	}
	drop_user(caller);
	return NULL;
}

static bool start_thread(struct caller *caller)
{
	pthread_t thread;

	caller->users++;
	if (pthread_create(&thread, NULL, make_calls, caller) != 0) {
		caller->users--;
		return false;
	}
	pthread_detach(thread);
	return true;
}

void caller_start(struct caller *caller, bitstr_t *nodes)
{
	bool any = false;

	for (uint32_t i = 0; i < caller->count; i++) {
		if (bit_test(nodes, caller->callees[i].index) &&
		    change_state(&caller->callees[i], CALL_OVER, CALL_QUEUED)) {
			caller->queued++;
			any = true;
		}
	}
	if (!any || start_thread(caller))
		return;
	/* With no thread at all, nobody is to wait for these calls. */
	for (uint32_t i = 0; i < caller->count; i++)
		caller->queued -= change_state(&caller->callees[i], CALL_QUEUED, CALL_OVER);
}

bool caller_is_busy(const struct caller *caller, bitstr_t *ignored)
{
	for (uint32_t i = 0; caller && i < caller->count; i++) {
		const struct callee *callee = &caller->callees[i];

		if (callee->state != CALL_OVER && !(ignored && bit_test(ignored, callee->index)))
			return true;
	}
	return false;
}

const struct callee *caller_callees(const struct caller *caller, uint32_t *count)
{
	*count = caller ? caller->count : 0;
	return caller ? caller->callees : NULL;
}

void caller_release(struct caller *caller)
{
	if (!caller)
		return;
	caller->released = true;
	drop_user(caller);
}

bool caller_send(const struct callee *callee, slurm_msg_type_t type, void *data, int timeout_ms,
		 int *answer)
{
	slurm_msg_t message;

	slurm_msg_t_init(&message);
	slurm_msg_set_r_uid(&message, SLURM_AUTH_UID_ANY);
	message.msg_type = type;
	message.protocol_version = callee->protocol;
	message.data = data;
	return slurm_conf_get_addr(callee->name, &message.address, 0) == SLURM_SUCCESS &&
	       slurm_send_recv_rc_msg_only_one(&message, answer, timeout_ms) == 0;
}
