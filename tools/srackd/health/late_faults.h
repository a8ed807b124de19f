/*
 * Requeueing a job that has ended already, when a fault on one of its nodes turns out to be the
 * cause.
 */
#ifndef NVL72_SRACKD_HEALTH_LATE_FAULTS_H
#define NVL72_SRACKD_HEALTH_LATE_FAULTS_H

void late_faults_tick(void);

#endif
