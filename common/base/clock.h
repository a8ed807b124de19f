/* The time in milliseconds: monotonic_ms() for timeouts, and wall_ms(), since 1970, for dates. */
#ifndef NVL72_BASE_CLOCK_H
#define NVL72_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t clock_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline int64_t monotonic_ms(void)
{
	return clock_ms(CLOCK_MONOTONIC);
}

static inline int64_t wall_ms(void)
{
	return clock_ms(CLOCK_REALTIME);
}

static inline struct timespec timespec_of_ms(int64_t ms)
{
	return (struct timespec){ms / 1000, ms % 1000 * 1000000};
}

#endif
