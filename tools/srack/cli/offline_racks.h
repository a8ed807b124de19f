/* Racks without a slurmctld, for srack plan and srack simulate: read from files, or made up. */
#ifndef NVL72_SRACK_CLI_OFFLINE_RACKS_H
#define NVL72_SRACK_CLI_OFFLINE_RACKS_H

#include "common/racks/cluster.h"

/*
 * Without `config_path`, an nvl72.conf beside the topology counts. NULL on an error. The caller
 * destroys `*config`.
 */
struct cluster *offline_racks_read(const char *topology_path, const char *config_path,
				   struct config **config, struct diag *diag);

/* Full racks of one platform, named r001, r002, ..., with nodes n0001, n0002, ... */
struct cluster *offline_racks_invent(uint32_t racks, const struct platform *platform,
				     struct reserve_policy reserve);

#endif
