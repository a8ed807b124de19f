/* What srackd knows, in Prometheus's text format. */
#ifndef SRACKD_EXPOSITION_H
#define SRACKD_EXPOSITION_H

#include <event2/buffer.h>

void exposition_write(struct evbuffer *text);

#endif
