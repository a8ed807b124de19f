/* The metrics of the nodes' health, and of what has interrupted jobs. */
#ifndef NVL72_SRACKD_API_HEALTH_METRICS_H
#define NVL72_SRACKD_API_HEALTH_METRICS_H

#include "tools/srackd/api/page.h"

void health_metrics_write_causes(struct page *page);

/* Only once the racks are known. */
void health_metrics_write_nodes(struct page *page);

#endif
