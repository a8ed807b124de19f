/* What srackd knows, in Prometheus's text format. */
#ifndef NVL72_SRACKD_API_EXPOSITION_H
#define NVL72_SRACKD_API_EXPOSITION_H

#include <event2/buffer.h>

void exposition_write(struct evbuffer *text);

#endif
