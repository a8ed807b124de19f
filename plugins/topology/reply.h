/* Slurm's topology reply, with the report of common/report.h behind it. Stock clients ignore that.
 */
#ifndef NVL72_REPLY_H
#define NVL72_REPLY_H

#include "plugins/slurmctld.h"

#include "common/report.h"

/*
 * In slurmctld, under the node read lock: wraps the data of Slurm's plugin. The entry points that
 * free, pack and unpack the result are in reply.c too.
 */
void reply_add_report(dynamic_plugin_data_t *info);

#endif
