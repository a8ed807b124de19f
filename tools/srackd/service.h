/*
 * srackd as a library: all that it decides, without the process around it. main.c feeds it from the
 * event loop, and the unit tests from a cluster of their own.
 */
#ifndef NVL72_SRACKD_SERVICE_H
#define NVL72_SRACKD_SERVICE_H

#include "common/config/config.h"
#include "tools/srackd/runtime/server.h"

#define SERVICE_TICK_MS 50

/* Takes over nvl72.conf: before the start, and at any time after it. On an error nothing changes.
 */
bool service_configure(struct config *config, struct diag *diag);

/* Reads what earlier runs of srackd have left in the folder. */
bool service_start(const char *folder, off_t journal_bytes, struct diag *diag);

/* Forgets all that is not on the disk, as the end of the process does. No call may be under way. */
void service_stop(void);

/* Set the clock of runtime/now.h before each of these. */
void service_tick(void);
void service_receive(struct connection *connection, json_object *message);
void service_hang_up(struct connection *connection);

#endif
