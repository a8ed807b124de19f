/* The settings of Slurm and of IMEX that would slow a failover down, or defeat it. */
#ifndef NVL72_SRACK_CHECK_HINDRANCES_H
#define NVL72_SRACK_CHECK_HINDRANCES_H

#include "tools/srack/check/slurm_conf.h"

void hindrances_check(const struct site *site, const struct cluster *cluster, struct diag *diag);

/* For this host's IMEX, and for that of the nodes that have reported theirs. */
void hindrances_check_imex(const struct names *waiting_nodes, struct diag *diag);

#endif
