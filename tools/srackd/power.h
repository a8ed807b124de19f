/* The power loop: once a second, from the nodes' readings through the dimmer to their leases. */
#ifndef SRACKD_POWER_H
#define SRACKD_POWER_H

void power_tick(void);
void power_step(void);

#endif
