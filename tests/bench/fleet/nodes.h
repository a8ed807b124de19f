/*
 * What the stand-in nodes do with a job that ends: when its tasks are gone, and when slurmd would
 * then report the Epilog. Nodes are numbered from 0, in the order of their names' list.
 */
#ifndef NVL72_BENCH_FLEET_NODES_H
#define NVL72_BENCH_FLEET_NODES_H

#include <stdbool.h>
#include <stdint.h>

/* `report` runs on a pool of threads. */
void nodes_start(uint32_t count, void (*report)(uint32_t node, uint32_t job_id));

/* A job has been launched, so no node has had a signal for it. */
void nodes_take_launch(void);

struct termination {
	uint32_t job_id;
	int64_t delay_us; /* until the node has the message */
	bool ignores_sigterm;
	uint32_t place, job_nodes; /* the node's, among the job's */
	uint32_t epilog_msg_us;
};

void nodes_take_termination(uint32_t node, struct termination termination);
void nodes_take_abort(uint32_t node);

#endif
