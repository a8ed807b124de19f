/*
 * When a node that is cut off from the network pauses its steps, and what becomes of them. The node
 * may still reach the storage, and srackd is about to restart its jobs elsewhere.
 */
#ifndef NVL72_HEALTH_CUT_OFF_H
#define NVL72_HEALTH_CUT_OFF_H

#include <stdbool.h>
#include <stdint.h>

/* The most nodes of a rack that srackd names to each of them. */
#define CUT_OFF_MAX_PEERS 32

struct cut_off_facts {
	int64_t dead_after_ms; /* 0: srackd has not asked for pauses */
	bool srackd_expected;  /* the node has been connected to it lately */
	bool has_steps;
	uint32_t peer_count;   /* the other nodes of its rack that it can try */
	int64_t silent_ms;     /* since it last reached the controller or one of those */
	uint32_t failed_tries; /* since then; each try calls all of them */
};

enum cut_off_step {
	CUT_OFF_REST,
	CUT_OFF_TRY,
	CUT_OFF_PAUSE,
};

enum cut_off_step cut_off_next_step(const struct cut_off_facts *facts);

/* How long the next try waits for an answer. */
int64_t cut_off_try_ms(const struct cut_off_facts *facts);

/* What slurmctld says of a job that has steps on a node. */
struct leftover_facts {
	bool running; /* or suspended */
	bool completing;
	bool has_node; /* the node is among those on which it runs or completes */
	bool paused;   /* the node has paused those steps */
};

/* Whether the node must kill those steps. */
bool cut_off_is_leftover(const struct leftover_facts *facts);

#endif
