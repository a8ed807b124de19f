#include "plugins/spank/slurmd/agent.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "plugins/node/identity.h"
#include "plugins/node/thread.h"
#include "plugins/node/uplink.h"
#include "plugins/spank/shared/settings.h"
#include "plugins/spank/slurmd/cut_off.h"
#include "plugins/spank/slurmd/gpus.h"
#include "plugins/spank/slurmd/kernel_log.h"
#include "plugins/spank/slurmd/leftovers.h"
#include "plugins/spank/slurmd/relay.h"
#include "plugins/spank/slurmd/site_check.h"

#define EXAMINE_MS 2000
#define WAIT_MS 250
#define REOPEN_MS 60000

static struct settings settings;
static atomic_bool check_wanted, resting;

static int64_t read_boot_time(void)
{
	FILE *file = fopen(settings.kernel_stat, "re");
	char *line = NULL;
	size_t size = 0;
	int64_t boot_time = 0;

	while (file && !boot_time && getline(&line, &size, file) > 0) {
		if (strncmp(line, "btime ", strlen("btime ")) == 0)
			boot_time = strtoll(line + strlen("btime "), NULL, 10);
	}
	free(line);
	if (file)
		fclose(file);
	return boot_time;
}

static void report_health(const struct gpus *gpus, struct inventory *inventory, bool always)
{
	struct health health = gpus_examine(gpus, inventory);
	json_object *message = message_create("health");

	json_put_int(message, "verdict", health.verdict);
	json_put_string(message, "evidence", health.evidence);
	inventory_put(message, inventory);
	uplink_send_health(message, always);
}

/* Everything is looked at afresh, since the driver may have been reloaded. */
static void check_node(struct gpus *gpus, struct inventory *inventory)
{
	json_object *message = message_create("checked");
	struct diag diag = {0};

	gpus_close(gpus);
	if (leftovers_clear(&diag) && settings.check)
		site_check_run(settings.check, identity_node_name(), &diag);
	hardware_survey(settings.hardware_xml, inventory);
	gpus_open(gpus);
	report_health(gpus, inventory, true);
	json_put_string(message, "problem", diag.error);
	uplink_send(message);
}

static void *watch_gpus(void *unused)
{
	struct inventory inventory = {0};
	struct gpus gpus = {0};
	int64_t examine_at_ms = 0, open_at_ms = 0;
	struct xid xid;

	(void)unused;
	hardware_survey(settings.hardware_xml, &inventory);
	for (int64_t now = monotonic_ms();; now = monotonic_ms()) {
		if (atomic_exchange(&check_wanted, false))
			check_node(&gpus, &inventory);
		/* A GPU cannot be reset, nor its driver unloaded, while NVML has it open. */
		if (resting) {
			gpus_close(&gpus);
			open_at_ms = examine_at_ms = 0;
		} else if (!gpus.nvml.library && now >= open_at_ms) {
			gpus_open(&gpus);
			open_at_ms = now + REOPEN_MS;
			examine_at_ms = 0;
		}
		if (!resting && now >= examine_at_ms) {
			report_health(&gpus, &inventory, examine_at_ms == 0);
			examine_at_ms = now + EXAMINE_MS;
		}
		if (gpus_wait_for_xid(&gpus, WAIT_MS, &xid))
			uplink_send_xid(&xid);
		else if (monotonic_ms() - now < WAIT_MS / 2)
			usleep(WAIT_MS * 1000);
	}
	return NULL;
}

static void receive(json_object *message)
{
	bool ok = true;

	if (message_is(message, "check"))
		check_wanted = true;
	else if (message_is(message, "rest"))
		resting = json_read_bool(message, "rest", &ok);
	else if (message_is(message, "cut_off"))
		cut_off_take_terms(message);
	else if (message_is(message, "settled"))
		cut_off_take_settled();
	else
		relay_deliver(message);
}

void agent_start(int argc, char **argv)
{
	identity_publish();
	settings_read(&settings, argc, argv);
	if (!uplink_start_health(read_boot_time(),
				 (struct uplink_listener){relay_link_changed, receive}))
		return;
	relay_start(settings.socket_path);
	cut_off_start();
	thread_start("nvl72-gpus", watch_gpus, NULL);
	kernel_log_start(settings.kernel_log);
}

void agent_stop(void)
{
	uplink_stop();
}
