#include "plugins/failover/pinger.h"

#include "common/base/clock.h"

#define REPLY_TIMEOUT_MS 3000
#define ROUND_MS 1000

static bool ping(const void *unused, struct callee *node)
{
	int answer = 0;

	(void)unused;
	return caller_send(node, REQUEST_PING, NULL, REPLY_TIMEOUT_MS, &answer);
}

static void tell_slurm(const struct pinger *pinger, const struct callee *callee)
{
	node_record_t *node = node_record_table_ptr[callee->index];

	if (!node || IS_NODE_DOWN(node))
		return;
	/* Only an answer in a later second outweighs ours. Another type puts off SlurmdTimeout. */
	if (!callee->answered)
		node_not_resp(node->name, pinger->began + 1, RESPONSE_FORWARD_FAILED);
	else if (IS_NODE_NO_RESPOND(node) && !IS_NODE_UNKNOWN(node))
		node_did_resp(node->name);
}

static void collect_answers(struct pinger *pinger)
{
	uint32_t count = 0;
	const struct callee *callees = caller_callees(pinger->round, &count);

	for (uint32_t i = 0; i < count; i++) {
		int index = callees[i].index;

		if (callees[i].state != CALL_OVER || !bit_test(pinger->awaited, index))
			continue;
		bit_clear(pinger->awaited, index);
		bit_set(pinger->checked, index);
		tell_slurm(pinger, &callees[i]);
	}
}

/* The survivors have just reported the end of the old run, unless Slurm has lost sight of them. */
static bitstr_t *nodes_to_ping(bitstr_t *held, bitstr_t *previous)
{
	bitstr_t *nodes = bit_copy(held);
	node_record_t *node;

	for (int i = 0; (node = next_node_bitmap(nodes, &i)); i++) {
		bool trusted = bit_test(previous, i) && !IS_NODE_NO_RESPOND(node);

		if (trusted || IS_NODE_POWERED_DOWN(node) || IS_NODE_POWERING_UP(node) ||
		    IS_NODE_POWERING_DOWN(node))
			bit_clear(nodes, i);
	}
	return nodes;
}

static void begin_round(struct pinger *pinger, bitstr_t *nodes)
{
	caller_release(pinger->round);
	pinger->round = caller_create(nodes, ping, NULL);
	bit_copybits(pinger->awaited, nodes);
	bit_and(pinger->checked, nodes);
	pinger->began_ms = monotonic_ms();
	pinger->began = time(NULL);
	caller_start(pinger->round, nodes);
}

bool pinger_advance(struct pinger *pinger, bitstr_t *held, bitstr_t *previous)
{
	if (!pinger->checked) {
		pinger->checked = bit_alloc(node_record_count);
		pinger->awaited = bit_alloc(node_record_count);
	}
	collect_answers(pinger);

	bitstr_t *nodes = nodes_to_ping(held, previous);
	bool unchecked = !bit_super_set(nodes, pinger->checked);
	bool due = unchecked || monotonic_ms() - pinger->began_ms >= ROUND_MS;

	if (due && !bit_overlap_any(nodes, pinger->awaited))
		begin_round(pinger, nodes);
	FREE_NULL_BITMAP(nodes);
	return unchecked;
}

void pinger_clear(struct pinger *pinger)
{
	caller_release(pinger->round);
	FREE_NULL_BITMAP(pinger->checked);
	FREE_NULL_BITMAP(pinger->awaited);
	*pinger = (struct pinger){0};
}
