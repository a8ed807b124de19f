/* Checking that slurm.conf names the suite's plugins properly, and that they would load. */
#ifndef SRACK_INSTALL_H
#define SRACK_INSTALL_H

#include "tools/srack/findings.h"
#include "tools/srack/site.h"

void install_check(const struct site *site, struct findings *findings);

/* Whether slurmctld would load the suite's topology plugin. */
bool install_has_rack_model(const struct site *site);

#endif
