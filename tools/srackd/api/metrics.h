/* Serving /metrics over HTTP. srackd goes on without it if the address is not to be had. */
#ifndef NVL72_SRACKD_API_METRICS_H
#define NVL72_SRACKD_API_METRICS_H

#include <event2/event.h>

/* Without MetricsPort, it takes the port after srackd's own. */
void metrics_start(struct event_base *base, uint16_t link_port);

#endif
