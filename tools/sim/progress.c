#include "tools/sim/progress.h"

#include <math.h>

void progress_begin(struct progress *progress, double compute_s, double interval_s)
{
	progress->compute_s = fmax(compute_s, progress->since_s);
	progress->interval_s = interval_s;
}

double progress_end_s(const struct progress *progress, double cost_s)
{
	double saves = fmax(ceil(progress->left_s / progress->interval_s) - 1, 0);

	return progress->compute_s + progress->left_s + saves * cost_s;
}

struct account progress_stop(struct progress *progress, double now_s, double cost_s, enum stop how)
{
	double ran_s = fmax(now_s - progress->compute_s, 0),
	       cycle_s = progress->interval_s + cost_s;
	double saves = ran_s > 0 ? floor(ran_s / cycle_s) : 0;
	double unsaved_s = ran_s - saves * cycle_s;
	bool was_running = now_s >= progress->compute_s;
	struct account account = {
		.running = ran_s,
		.down = fmax(fmin(now_s, progress->compute_s) - progress->since_s, 0),
		.saving = saves * cost_s,
		.checkpoints = (uint32_t)saves,
		.faults = how == STOP_FAULT && was_running,
		.swaps = how == STOP_SWAP && was_running,
	};

	if (how == STOP_FAULT)
		account.lost = unsaved_s;
	else
		account.saving += fmax(unsaved_s - progress->interval_s, 0);
	progress->since_s = fmax(now_s, progress->since_s) + account.swaps * cost_s;
	progress->left_s =
		fmax(progress->left_s - (account.running - account.saving - account.lost), 0);
	progress->compute_s = INFINITY;
	account.running += account.swaps * cost_s;
	account.saving += account.swaps * cost_s;
	account.checkpoints += account.swaps;
	return account;
}
