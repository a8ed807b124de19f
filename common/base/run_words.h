/* The words in which the journal, a job's environment and its output speak of the end of a run. */
#ifndef NVL72_BASE_RUN_WORDS_H
#define NVL72_BASE_RUN_WORDS_H

/* Why a run has ended: for the journal, and for NVL72_RESTART_CAUSE in the next run. */
#define END_FAULT "fault"
#define END_SWAP "swap"
#define END_HANG "hang"
#define END_CRASH "crash"
#define END_REQUEST "request"
#define END_REQUEUE "requeue"
#define END_PREEMPTION "preemption" /* the journal calls that a requeue */
#define END_FINISHED "finished"

/* How the line begins that tells a job's output of a restart. */
#define FAILOVER_LINE "nvl72: failover "
#define RESTART_LINE "nvl72: restart "

#endif
