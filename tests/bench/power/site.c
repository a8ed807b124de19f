#include "tests/bench/power/site.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/alloc.h"

#define FAN_OUT 4
#define LEVELS 4 /* under the site: main switchboard, switchboard, panel, rack */

struct site site_create(uint32_t racks)
{
	static const uint32_t racks_under[LEVELS] = {MAIN_RACKS, FAN_OUT * FAN_OUT, FAN_OUT, 1};
	struct site site = {
		.rack_count = racks,
		.device_count = 1,
		.rack_devices = alloc_array(racks, sizeof(uint32_t)),
		.parents = alloc_array((size_t)LEVELS * racks + 1, sizeof(int32_t)),
		.is_panel = alloc_array((size_t)LEVELS * racks + 1, sizeof(bool)),
	};
	int32_t latest[LEVELS] = {0};

	site.parents[0] = -1;
	for (uint32_t r = 0; r < racks; r++) {
		for (int level = 0; level < LEVELS; level++) {
			if (r % racks_under[level])
				continue;
			latest[level] = (int32_t)site.device_count++;
			site.parents[latest[level]] = level ? latest[level - 1] : 0;
			site.is_panel[latest[level]] = racks_under[level] == FAN_OUT;
		}
		site.rack_devices[r] = site.device_count - 1;
	}
	return site;
}

void site_clear(struct site *site)
{
	free(site->rack_devices);
	free(site->parents);
	free(site->is_panel);
}

void site_sum_up(const struct site *site, double *values)
{
	for (uint32_t d = site->device_count - 1; d > 0; d--)
		values[site->parents[d]] += values[d];
}

const struct curve_point speed_curve[CURVE_POINTS] = {
	{0, 0}, {0.41, 0.50}, {0.50, 0.61}, {0.64, 0.77}, {0.82, 0.95}, {1, 1},
};

double speed_at(double share)
{
	for (const struct curve_point *p = speed_curve + 1; p < speed_curve + CURVE_POINTS; p++) {
		if (share < p->share)
			return p[-1].speed + (p->speed - p[-1].speed) * (share - p[-1].share) /
						     (p->share - p[-1].share);
	}
	return 1;
}
