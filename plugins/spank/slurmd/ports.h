/* Reads the state of the node's InfiniBand and RoCE ports from sysfs. */
#ifndef NVL72_SPANK_SLURMD_PORTS_H
#define NVL72_SPANK_SLURMD_PORTS_H

#include "common/health/readings.h"

/* `folder` is /sys/class/infiniband. Returns how many ports there are. */
uint32_t ports_read(const char *folder, bool with_counts, struct port_reading ports[MAX_PORTS]);

#endif
