/* The settings of NVIDIA's IMEX daemon that matter to a failover. */
#ifndef NVL72_HEALTH_IMEX_H
#define NVL72_HEALTH_IMEX_H

#include <stdbool.h>

#define IMEX_CONFIG "/etc/nvidia-imex/config.cfg"
#define IMEX_GRACE_KEY "IMEX_NODE_DISCONNECTED_GRACE_TIME"

/* Whether, with that file's text, it never frees the memory that was shared with a dead node. */
bool imex_waits_for_ever(const char *config);

#endif
