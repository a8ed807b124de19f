/* The racks as the running controller has them. */
#ifndef NVL72_LINK_LIVE_RACKS_H
#define NVL72_LINK_LIVE_RACKS_H

#include "common/racks/report.h"

struct live_racks {
	struct cluster *cluster;
	struct rack_state state; /* with the spares marked */
	bool *reserve;		 /* for each rack */
};

/* After slurm_init(). */
bool live_racks_load(struct live_racks *racks, struct diag *diag);
void live_racks_clear(struct live_racks *racks);

#endif
