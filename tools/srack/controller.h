/* The racks as the running controller has them. */
#ifndef SRACK_CONTROLLER_H
#define SRACK_CONTROLLER_H

#include "common/report.h"

struct live_racks {
	struct cluster *cluster;
	struct rack_state state; /* with the spares marked */
	bool *reserve;		 /* for each rack */
};

bool controller_load(struct live_racks *racks, struct diag *diag);
void live_racks_clear(struct live_racks *racks);

#endif
