#include "common/health/lapse.h"

#include <stdlib.h>

/* Two points are the same if they differ by less than a fifth, or by less than this. */
#define SAME_POINT_MS 5000

const char *lapse_describe(enum oddity oddity)
{
	static const char *const words[ODDITIES] = {
		[ODD_DIED] = "had the task that failed first",
		[ODD_STOPPED] = "has a stopped process",
		[ODD_BLOCKED] = "has a process that is blocked in the kernel",
		[ODD_IDLE] = "has an idle GPU while the others wait",
		[ODD_BEHIND] = "has the rank that NCCL shows behind",
	};

	return words[oddity];
}

void lapse_line_up(struct lineup *lineup, const struct job_view *node, bool died_first,
		   bool is_behind)
{
	const bool has[ODDITIES] = {
		[ODD_DIED] = died_first,       [ODD_STOPPED] = node->stopped,
		[ODD_BLOCKED] = node->blocked, [ODD_IDLE] = node->gpus_idle,
		[ODD_BEHIND] = is_behind,
	};

	for (enum oddity oddity = 0; oddity < ODDITIES; oddity++) {
		if (has[oddity]) {
			lineup->having[oddity]++;
			lineup->last[oddity] = lineup->count;
		}
	}
	lineup->spinning += node->gpus_spin && !node->gpus_idle;
	lineup->count++;
}

bool lapse_find_suspect(const struct lineup *lineup, uint32_t *place, enum oddity *oddity)
{
	for (*oddity = 0; lineup->count > 1 && *oddity < ODDITIES; (*oddity)++) {
		bool others_wait = lineup->spinning == lineup->count - 1;

		*place = lineup->last[*oddity];
		if (lineup->having[*oddity] == 1 && (*oddity != ODD_IDLE || others_wait))
			return true;
	}
	return false;
}

static bool is_same_point(int64_t point_ms, int64_t before_ms)
{
	int64_t difference_ms = llabs(point_ms - before_ms);

	return before_ms && (difference_ms < SAME_POINT_MS || difference_ms < before_ms / 5);
}

enum lapse_step lapse_decide(const struct lapse *lapse)
{
	if (is_same_point(lapse->point_ms, lapse->crash_point_ms))
		return LAPSE_SAME_POINT;
	if (lapse->restarts >= LAPSE_MOST_RESTARTS)
		return LAPSE_TOO_MANY;
	return lapse->has_same_suspect ? LAPSE_SWAP : LAPSE_RESTART;
}
