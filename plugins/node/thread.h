/*
 * Starts a background thread in slurmd or slurmstepd. The thread may last as long as the process,
 * since the plugins are linked never to be unloaded.
 */
#ifndef NVL72_NODE_THREAD_H
#define NVL72_NODE_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <slurm/spank.h>
#include <stdbool.h>

/* The thread takes none of the signals that are meant for Slurm. */
static inline bool thread_start(const char *name, void *(*run)(void *), void *context)
{
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	bool started = pthread_create(&thread, NULL, run, context) == 0;

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!started) {
		slurm_error("nvl72: cannot start the thread %s", name);
		return false;
	}
	pthread_setname_np(thread, name);
	pthread_detach(thread);
	return true;
}

#endif
