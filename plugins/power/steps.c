#include "plugins/power/steps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugins/node/claims.h"
#include "plugins/node/identity.h"

static void add_job(struct steps *steps, const struct claim *claims, uint32_t job_id)
{
	for (uint32_t g = 0; g < POWER_MAX_GPUS; g++) {
		if (claims[g].job_id == job_id)
			steps->gpus |= 1U << g;
	}
	steps->unclaimed |= !claims_has(job_id);
}

/* A socket is SlurmdSpoolDir/NODE_JOB.STEP. The kernel lists none whose slurmstepd has died. */
struct steps steps_find(const struct claim claims[POWER_MAX_GPUS])
{
	char *name = alloc_format("%s_", identity_step_node_name());
	char *prefix = identity_spool_path(name), *line = NULL;
	FILE *sockets = fopen("/proc/net/unix", "re");
	struct steps steps = {0};

	for (size_t size = 0; sockets && getline(&line, &size, sockets) > 0;) {
		char *path = strstr(line, prefix), *end = NULL;

		if (!path)
			continue;
		path[strcspn(path, "\n")] = '\0';

		/* Any user can have a name listed, but not put a file into that folder. */
		if (strchr(path + strlen(prefix), '/') || access(path, F_OK) != 0)
			continue;

		uint32_t job_id = (uint32_t)strtoul(path + strlen(prefix), &end, 10);

		if (job_id && *end == '.')
			add_job(&steps, claims, job_id);
	}
	if (sockets)
		fclose(sockets);
	free(line);
	free(prefix);
	free(name);
	return steps;
}
