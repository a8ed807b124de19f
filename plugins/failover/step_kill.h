/*
 * From Slurm 25.11, a request to kill one step of a heterogeneous job cancels the whole job. srun
 * makes that request whenever its step fails, so no such job would outlive a fault. This answers
 * the request in slurmctld's place, as the earlier releases do.
 */
#ifndef NVL72_FAILOVER_STEP_KILL_H
#define NVL72_FAILOVER_STEP_KILL_H

/* Call these while slurmctld serves no requests. On the earlier releases they do nothing. */
void step_kill_start(void);
void step_kill_stop(void);

#endif
