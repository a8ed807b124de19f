/* What goes into a simulation, and what comes out. */
#ifndef NVL72_SIM_SCENARIO_H
#define NVL72_SIM_SCENARIO_H

#include "common/checkpoint/checkpoint.h"
#include "common/checkpoint/ledger.h"
#include "tools/sim/faults.h"

struct policy {
	const char *name;
	double after_xid_s; /* from a fault until the job is launched again */
	double after_silence_s;
	bool fails_over;  /* else the job goes back into the queue */
	bool whole_racks; /* no spares, and no reserve */
	bool lends;	  /* to as many borrowers as there is room for */
	bool splits;	  /* the large job is replicas, each with its own checkpoints */
};

struct scenario {
	const struct cluster *cluster; /* its nodes all have the same number of GPUs */
	const struct job_trace *jobs;  /* NULL: one endless job */
	uint32_t gpus;
	uint32_t replicas;
	struct fault_model faults;
	double duration_s; /* at most */
	double checkpoint_cost_s;
	uint32_t checkpoint_interval_s; /* or INTERVAL_AUTO */
	double startup_s;
	struct strike_policy strikes; /* with no days, nodes have no record */
	double inspection_s; /* for which an operator keeps a struck-out node after its repair */
};

struct waits {
	uint32_t jobs;
	double mean_s, p95_s;
};

struct result {
	struct account account;
	double duration_s;
	double busy_gpu_s, lent_gpu_s, all_gpu_s;
	uint32_t node_faults; /* that needed a replacement */
	uint32_t no_spare;    /* of those, the rack had none */
	uint32_t no_reserve;  /* nor had any other rack room */
	uint32_t strike_outs;
	double struck_out_gpu_s; /* of nodes that were repaired, and kept out */
	uint32_t refused;
	struct waits waits, large_waits;
};

#endif
