/*
 * srackd's one clock, for the main thread. It is read once for each tick, message or finished
 * call, and stands still in between; so a test can set it, and play minutes in milliseconds.
 */
#ifndef NVL72_SRACKD_RUNTIME_NOW_H
#define NVL72_SRACKD_RUNTIME_NOW_H

#include <stdint.h>

/* Reads the machine's clocks. Only what takes events from the event loop calls this. */
void now_update(void);
void now_set(int64_t steady_ms, int64_t since_1970_ms);

/* On the clock that only goes forward; never 0. */
int64_t now_ms(void);

/* How long ago a time on that clock was. */
int64_t ms_since(int64_t then_ms);

/* Since 1970. */
int64_t now_wall_ms(void);

#endif
