/* Holding back a message about a job's run that srackd has not seen start, until the next poll. */
#ifndef NVL72_SRACKD_SLURMCTLD_DEFERRED_H
#define NVL72_SRACKD_SLURMCTLD_DEFERRED_H

#include "common/base/json.h"

typedef void deferred_handler(void *sender, json_object *message);

/* Calls the handler now if the message's run is known; else after the next poll, or a few seconds.
 */
void deferred_handle(void *sender, json_object *message, deferred_handler *handler);

void deferred_tick(void);

/* The sender has gone, so its messages are dropped. */
void deferred_forget(const void *sender);
void deferred_clear(void);

#endif
