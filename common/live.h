/* The racks as the running controller has them. */
#ifndef NVL72_LIVE_H
#define NVL72_LIVE_H

#include "common/report.h"

struct live_racks {
	struct cluster *cluster;
	struct rack_state state; /* with the spares marked */
	bool *reserve;		 /* for each rack */
};

/* After slurm_init(). */
bool live_racks_load(struct live_racks *racks, struct diag *diag);
void live_racks_clear(struct live_racks *racks);

#endif
