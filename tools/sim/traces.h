/* Reading the traces of 'srack simulate --jobs' and '--faults'. A trace starts zeroed. */
#ifndef NVL72_SIM_TRACES_H
#define NVL72_SIM_TRACES_H

#include "common/base/diag.h"
#include "common/base/names.h"

#define DAY_S 86400.0
#define SIM_MAX_GPUS 2000000

struct traced_job {
	double submit_s;
	double duration_s;
	uint32_t gpus;
	uint32_t row;
};

/* In the order of submission, the first at 0. */
struct job_trace {
	struct traced_job *jobs;
	uint32_t count;
};

struct traced_outage {
	double start_s;
	double end_s; /* infinite if the trace has none */
	uint32_t xid; /* 0: the node fell silent */
};

struct fault_trace {
	struct names nodes;
	struct traced_outage *outages; /* node after node, in the order of their starts */
	uint32_t *firsts;	       /* each node's first outage, and an end */
	double span_s;
};

bool job_trace_read(const char *path, struct job_trace *trace, struct diag *diag);
bool fault_trace_read(const char *path, struct fault_trace *trace, struct diag *diag);
void fault_trace_clear(struct fault_trace *trace);

#endif
