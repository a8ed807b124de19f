#include "plugins/ctld/components.h"

#include <stdlib.h>

uint32_t components_leader_id(const job_record_t *job)
{
	return job->het_job_id ? job->het_job_id : job->job_id;
}

static void add(struct components *components, uint32_t id, uint32_t leader_id)
{
	job_record_t *job = find_job_record(id);

	if (job && job->details && job->het_job_id == leader_id &&
	    components->count < MAX_COMPONENTS)
		components->jobs[components->count++] = job;
}

struct components components_of(job_record_t *job)
{
	struct components components = {0};

	if (!job->het_job_id || !job->het_job_id_set) {
		components.jobs[components.count++] = job;
		return components;
	}

	char *ranges = xstrdup_printf("[%s]", job->het_job_id_set);
	hostlist_t *ids = hostlist_create(ranges);

	add(&components, job->het_job_id, job->het_job_id);
	for (char *text; ids && (text = hostlist_shift(ids)); free(text)) {
		uint32_t id = (uint32_t)strtoul(text, NULL, 10);

		if (id != job->het_job_id)
			add(&components, id, job->het_job_id);
	}
	FREE_NULL_HOSTLIST(ids);
	xfree(ranges);
	if (!components.count)
		components.jobs[components.count++] = job;
	return components;
}

bool components_are_configuring(const struct components *components)
{
	for (uint32_t i = 0; i < components->count; i++) {
		if (IS_JOB_CONFIGURING(components->jobs[i]))
			return true;
	}
	return false;
}
