/*
 * Sends messages to nodes from threads of our own, which hold none of slurmctld's locks. Slurm's
 * agent would tell neither when a message has arrived nor who has answered.
 */
#ifndef NVL72_FAILOVER_CALLER_H
#define NVL72_FAILOVER_CALLER_H

#include "plugins/ctld/slurmctld.h"

#include <stdatomic.h>

enum call_state {
	CALL_OVER,
	CALL_QUEUED,
	CALL_UNDER_WAY,
};

struct callee {
	char *name;
	int index; /* among Slurm's nodes */
	uint16_t protocol;
	_Atomic enum call_state state;
	atomic_bool answered; /* any call so far */
	uint32_t notes;	      /* for the call's own use */
};

/* Runs on one of the threads, and never twice at once for a node. Returns whether it answered. */
typedef bool caller_call(const void *context, struct callee *callee);

struct caller;

/* It takes over the context, which may be NULL, and frees it with free(). */
struct caller *caller_create(bitstr_t *nodes, caller_call *call, void *context);

/* Starts a call to each of its nodes that is in `nodes`, unless one is under way. */
void caller_start(struct caller *caller, bitstr_t *nodes);

/* Whether a call may yet reach a node that is not in `ignored`. Either may be NULL. */
bool caller_is_busy(const struct caller *caller, bitstr_t *ignored);

/* Its `*count` nodes. NULL has none. */
const struct callee *caller_callees(const struct caller *caller, uint32_t *count);

/* Drops the calls that have not begun. Accepts NULL. */
void caller_release(struct caller *caller);

/* For a call: sends one message. Returns false without an answer, else that in `*answer`. */
bool caller_send(const struct callee *callee, slurm_msg_type_t type, void *data, int timeout_ms,
		 int *answer);

#endif
