#include "tools/srackd/runtime/now.h"

#include "common/base/clock.h"

static struct {
	int64_t monotonic_ms;
	int64_t wall_ms;
} now;

void now_update(void)
{
	now_set(monotonic_ms(), wall_ms());
}

void now_set(int64_t steady_ms, int64_t since_1970_ms)
{
	now.monotonic_ms = steady_ms;
	now.wall_ms = since_1970_ms;
}

int64_t now_ms(void)
{
	return now.monotonic_ms;
}

int64_t ms_since(int64_t then_ms)
{
	return now.monotonic_ms - then_ms;
}

int64_t now_wall_ms(void)
{
	return now.wall_ms;
}
