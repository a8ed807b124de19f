/*
 * Adds the state of the racks to slurmctld's reply to 'scontrol show topology'. srack reads the
 * addition (common/racks/report.h), and Slurm's own commands ignore it.
 */
#ifndef NVL72_TOPOLOGY_REPLY_H
#define NVL72_TOPOLOGY_REPLY_H

#include "plugins/ctld/slurmctld.h"

#include "common/racks/report.h"

/*
 * In slurmctld, under the node read lock: wraps the data of Slurm's plugin. The entry points that
 * free, pack and unpack the result are in reply.c too.
 */
void reply_add_report(dynamic_plugin_data_t *info);

#endif
