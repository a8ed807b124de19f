#include "tools/srackd/runtime/watchdog.h"

#include <inttypes.h>
#include <systemd/sd-daemon.h>

#define LONGEST_WAIT_US UINT64_C(1800000000)
#define BEATS_A_PERIOD 4

void watchdog_allow_waits(void)
{
	if (sd_watchdog_enabled(0, NULL) > 0)
		sd_notifyf(0, "WATCHDOG_USEC=%" PRIu64 "\nWATCHDOG=1", LONGEST_WAIT_US);
}

static void beat(evutil_socket_t fd, short events, void *unused)
{
	(void)fd, (void)events, (void)unused;
	sd_notify(0, "WATCHDOG=1");
}

void watchdog_start(struct event_base *base)
{
	uint64_t period_us = 0;

	if (sd_watchdog_enabled(0, &period_us) <= 0)
		return;
	sd_notifyf(0, "WATCHDOG_USEC=%" PRIu64 "\nWATCHDOG=1", period_us);
	period_us /= BEATS_A_PERIOD;
	event_add(event_new(base, -1, EV_PERSIST, beat, NULL),
		  &(struct timeval){(time_t)(period_us / 1000000),
				    (suseconds_t)(period_us % 1000000)});
}
