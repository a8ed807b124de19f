/* Telling of each hang and of its end, and opening an inquest if the job is to restart. */
#ifndef NVL72_SRACKD_HEALTH_HANGS_H
#define NVL72_SRACKD_HEALTH_HANGS_H

void hangs_tick(void);

#endif
