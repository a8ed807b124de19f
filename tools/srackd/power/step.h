/* The power loop: once a second, from the nodes' readings through the dimmer to their leases. */
#ifndef NVL72_SRACKD_POWER_STEP_H
#define NVL72_SRACKD_POWER_STEP_H

void power_tick(void);
void power_step(void);

#endif
