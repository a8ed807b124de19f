/*
 * A simulated job's work. It computes for an interval, saves a checkpoint, and so on, until
 * something stops it.
 */
#ifndef NVL72_SIM_PROGRESS_H
#define NVL72_SIM_PROGRESS_H

#include "common/checkpoint/ledger.h"

struct progress {
	double left_s;
	double since_s;	  /* its time is accounted for up to here */
	double compute_s; /* when it begins to compute; infinite while it has no launch */
	double interval_s;
};

enum stop {
	STOP_FAULT, /* what is unsaved is lost */
	STOP_SWAP,  /* it saves first */
	STOP_END
};

void progress_begin(struct progress *progress, double compute_s, double interval_s);
double progress_end_s(const struct progress *progress, double cost_s);

/* Returns the account of the time since the last stop. */
struct account progress_stop(struct progress *progress, double now_s, double cost_s, enum stop how);

#endif
