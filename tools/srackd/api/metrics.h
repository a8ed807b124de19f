/* Serving /metrics over HTTP. srackd goes on without it if the address is not to be had. */
#ifndef NVL72_SRACKD_API_METRICS_H
#define NVL72_SRACKD_API_METRICS_H

#include <event2/event.h>

void metrics_start(struct event_base *base);

#endif
