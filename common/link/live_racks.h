/* Asking slurmctld for the racks, and for what each of their nodes is doing now. */
#ifndef NVL72_LINK_LIVE_RACKS_H
#define NVL72_LINK_LIVE_RACKS_H

#include "common/racks/report.h"

struct live_racks {
	struct cluster *cluster;
	struct rack_state state; /* with the spares marked */
	bool *reserve;		 /* for each rack */
};

/* Asks slurmctld. Call slurm_init() first. */
bool live_racks_load(struct live_racks *racks, struct diag *diag);
void live_racks_clear(struct live_racks *racks);

#endif
