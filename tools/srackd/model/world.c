#include "tools/srackd/model/world.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/number.h"
#include "common/base/sorted.h"

struct world world;

static int node_order(const void *name, const void *node)
{
	return strcmp(name, ((const struct node *)node)->name);
}

static int job_order(const void *id, const void *job)
{
	return compare_u64(*(const uint32_t *)id, ((const struct job *)job)->id);
}

struct node *node_find(const char *name)
{
	return sorted_find((void **)world.nodes, world.node_count, name, node_order);
}

struct node *node_find_or_add(const char *name)
{
	struct node *node = node_find(name);

	if (node)
		return node;
	node = alloc_array(1, sizeof(*node));
	node->name = alloc_string(name);
	node->rack = -1;
	world.nodes = (struct node **)sorted_insert((void **)world.nodes, &world.node_count, name,
						    node, node_order);
	return node;
}

bool node_is_down(const struct node *node)
{
	return (node->state & NODE_STATE_BASE) == NODE_STATE_DOWN;
}

bool node_is_out(const struct node *node)
{
	return node_is_down(node) || node->state & (NODE_STATE_DRAIN | NODE_STATE_FAIL);
}

bool node_may_rest(const struct node *node)
{
	return node_is_out(node) && !node->job_count;
}

enum verdict node_applied_verdict(const struct node *node)
{
	if (!node_is_out(node))
		return VERDICT_NONE;
	return node->unnamed ? node->unnamed : verdict_of_reason(node->reason);
}

void node_send(const struct node *node, json_object *message)
{
	if (node->connection)
		connection_send(node->connection, message);
	else
		json_object_put(message);
}

struct job *job_find(uint32_t id)
{
	return sorted_find((void **)world.jobs, world.job_count, &id, job_order);
}

struct job *job_add(uint32_t id, uint32_t run)
{
	struct job *job = alloc_array(1, sizeof(*job));

	*job = (struct job){.id = id, .run = run, .added_ms = now_ms()};
	world.jobs = (struct job **)sorted_insert((void **)world.jobs, &world.job_count, &id, job,
						  job_order);
	return job;
}

void job_remove(struct job *job)
{
	sorted_remove((void **)world.jobs, &world.job_count, &job->id, job_order);
	free(job->nodes);
	free(job);
}

struct node *job_worst_node(const struct job *job)
{
	struct node *worst = NULL;

	for (uint32_t i = 0; i < job->node_count; i++) {
		if (node_applied_verdict(job->nodes[i]) >
		    (worst ? node_applied_verdict(worst) : VERDICT_NONE))
			worst = job->nodes[i];
	}
	return worst;
}

json_object *job_message(const char *type, uint32_t id, uint32_t run)
{
	json_object *message = message_create(type);

	json_put_int(message, "job_id", id);
	json_put_int(message, "run", run);
	return message;
}

json_object *job_event(json_object *event, uint32_t id, uint32_t user)
{
	json_put_int(event, "job_id", id);
	json_put_int(event, "user", user);
	return event;
}

json_object *node_event(json_object *event, const struct node *node)
{
	json_put_string(event, "node", node->name);
	return event;
}
