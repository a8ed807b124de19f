/* systemd's watchdog, which restarts a srackd whose event loop hangs. Without it these do nothing.
 */
#ifndef NVL72_SRACKD_RUNTIME_WATCHDOG_H
#define NVL72_SRACKD_RUNTIME_WATCHDOG_H

#include <event2/event.h>

/* Until the loop runs, srackd may wait long for slurmctld or for its journal. */
void watchdog_allow_waits(void);

void watchdog_start(struct event_base *base);

#endif
