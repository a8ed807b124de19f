/*
 * The alarm that stops nodes from being taken out. Many bad nodes at once are more likely one fault
 * of the network, or of ours.
 */
#ifndef NVL72_SRACKD_HEALTH_ALARM_H
#define NVL72_SRACKD_HEALTH_ALARM_H

#include <stdbool.h>

void alarm_update(void);
bool alarm_is_raised(void);
void alarm_clear(void);

#endif
