/* Slurm's topology reply, with the report of common/report.h behind it. Stock clients ignore that.
 */
#ifndef NVL72_REPLY_H
#define NVL72_REPLY_H

#include "plugins/slurmctld.h"

#include "common/report.h"

/* In slurmctld, under the node read lock. Takes over topology/block's data. */
struct topology_reply *reply_create(void *blocks);
void reply_destroy(struct topology_reply *reply);

int reply_pack(const struct topology_reply *reply, buf_t *buffer, uint16_t protocol);
int reply_unpack(struct topology_reply **reply, buf_t *buffer, uint16_t protocol);

#endif
