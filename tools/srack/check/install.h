/* Checking that slurm.conf names the suite's plugins properly, and that they would load. */
#ifndef NVL72_SRACK_CHECK_INSTALL_H
#define NVL72_SRACK_CHECK_INSTALL_H

#include "tools/srack/check/findings.h"
#include "tools/srack/check/slurm_conf.h"

void install_check(const struct site *site, struct findings *findings);

/* Whether slurmctld would load the suite's topology plugin. */
bool install_has_rack_model(const struct site *site);

#endif
