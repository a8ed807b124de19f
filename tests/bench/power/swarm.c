/*
 * swarm SECONDS < NODES: stands in for those nodes' slurmd, each on a connection of its own to the
 * lab's srackd. Each reports a swinging load once a second, and keeps to its leases. Prints
 * "connected" once all are, and at the end the reports sent and the leases received.
 */
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/number.h"
#include "common/health/health.h"
#include "common/health/inventory.h"
#include "common/link/client.h"
#include "common/power/lease.h"
#include "tests/bench/power/site.h"

struct node {
	struct client client;
	struct lease lease;
};

static uint64_t reports, leases;

static json_object *create_health(void)
{
	const struct inventory inventory = {
		NODE_GPUS,   NODE_GPUS,	       4, 2,	"6c6162000000000000000000000000/1",
		"580.95.05", "97.00.82.00.01", 4, false};
	json_object *message = message_create("health");

	health_put(message, &(struct health){0});
	inventory_put(message, &inventory);
	return message;
}

static bool connect_node(struct node *node, const struct link_site *site, const char *name)
{
	struct diag diag = {0};

	if (!client_connect(&node->client, site, &diag)) {
		fprintf(stderr, "swarm: %s: %s\n", name, diag.error);
		return false;
	}

	json_object *hello = message_create("node");

	json_put_string(hello, "name", name);
	json_put_int(hello, "boot_time", 1);
	return client_send(&node->client, hello) && client_send(&node->client, create_health());
}

static bool take_turn(struct node *node, uint32_t demand_w)
{
	struct power_report report = {.gpu_count = NODE_GPUS, .cpus_w = 300};
	json_object *message = NULL;

	while (client_wait(&node->client, 0)) {
		message = client_receive(&node->client);
		if (!message)
			return false;
		leases += message_is(message, "lease") && lease_read(message, &node->lease);
		json_object_put(message);
	}
	for (uint32_t g = 0; g < NODE_GPUS; g++) {
		uint32_t limit_w =
			node->lease.caps_w[g] ? node->lease.caps_w[g] : (uint32_t)GPU_TOP_W;

		report.gpus[g] = (struct gpu_report){min_u32(demand_w, limit_w),
						     limit_w,
						     limit_w,
						     GPU_TOP_W,
						     GPU_MIN_W,
						     .job_id = 1};
	}
	message = message_create("beat");
	power_report_put(message, &report);
	reports++;
	return client_send(&node->client, message);
}

int main(int argc, char **argv)
{
	static struct link_site site;
	static struct node nodes[NAMES_MAX];
	struct rlimit limit;
	uint32_t seconds = 0, count = 0;
	char name[256];

	slurm_init(NULL);
	if (argc != 2 || !parse_u32(argv[1], 3600, &seconds) ||
	    !link_site_load(&site, &(struct diag){0}))
		return 2;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
	while (count < NAMES_MAX && scanf("%255s", name) == 1) {
		if (!connect_node(&nodes[count++], &site, name))
			return 1;
	}
	puts("connected");
	fflush(stdout);

	int64_t start_ms = monotonic_ms();

	/* The nodes' turns are spread over the second, as their clocks would be. */
	for (uint64_t turn = 0; turn < (uint64_t)seconds * count; turn++) {
		while (monotonic_ms() - start_ms < (int64_t)(turn * 1000 / count))
			usleep(500);
		if (!take_turn(&nodes[turn % count], turn / count % 10 < 7 ? 1200 : 780))
			return 1;
	}
	printf("%llu %llu\n", (unsigned long long)reports, (unsigned long long)leases);
	return 0;
}
