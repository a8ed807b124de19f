/*
 * Preloaded into slurmctld: times for how long each thread holds its outermost write lock, which is
 * the job lock wherever that is taken. Each hold of over a millisecond of CPU time adds a line to
 * $LOCK_WATCH_FILE: the CPU time and the real time in ms, and the thread's name.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static int (*real_lock)(pthread_rwlock_t *lock), (*real_unlock)(pthread_rwlock_t *lock);

static _Thread_local struct {
	pthread_rwlock_t *lock;
	double cpu_ms, real_ms;
} hold;

static double read_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void note(double cpu_ms, double real_ms)
{
	const char *path = getenv("LOCK_WATCH_FILE");
	int fd = path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;
	char name[16] = "";

	if (fd < 0)
		return;
	prctl(PR_GET_NAME, name);
	dprintf(fd, "%.1f %.1f %s\n", cpu_ms, real_ms, name);
	close(fd);
}

int pthread_rwlock_wrlock(pthread_rwlock_t *lock)
{
	if (!real_lock)
		real_lock = dlsym(RTLD_NEXT, "pthread_rwlock_wrlock");

	int error = real_lock(lock);

	if (!hold.lock) {
		hold.lock = lock;
		hold.cpu_ms = read_ms(CLOCK_THREAD_CPUTIME_ID);
		hold.real_ms = read_ms(CLOCK_MONOTONIC);
	}
	return error;
}

int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
	if (!real_unlock)
		real_unlock = dlsym(RTLD_NEXT, "pthread_rwlock_unlock");

	int error = real_unlock(lock);

	if (lock == hold.lock) {
		double cpu_ms = read_ms(CLOCK_THREAD_CPUTIME_ID) - hold.cpu_ms;

		hold.lock = NULL;
		if (cpu_ms > 1)
			note(cpu_ms, read_ms(CLOCK_MONOTONIC) - hold.real_ms);
	}
	return error;
}
