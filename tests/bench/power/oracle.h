/*
 * The most progress that any caps, one a job, could make in a second whose demand is known. That is
 * a linear programme. Any prices for the devices' power bound it from above, and the search for the
 * best prices can only fall short, so a ratio to this bound understates the dimmer.
 */
#ifndef NVL72_BENCH_POWER_ORACLE_H
#define NVL72_BENCH_POWER_ORACLE_H

#include "tests/bench/power/workload.h"

struct oracle {
	const struct site *site;
	const struct job **jobs; /* those that run */
	uint32_t job_count;
	const double *limits_w;
	const double *room_w; /* what each limit leaves for the jobs' GPUs */
};

double oracle_bound(const struct oracle *oracle, uint32_t second);

#endif
