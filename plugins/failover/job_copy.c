#include "plugins/failover/job_copy.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "plugins/ctld/job_env.h"

#define JOB_ENV_RECORD "_NVL72_RECORD"

struct collection {
	struct failover_record *records;
	uint32_t count;
};

void job_copy_attach(job_record_t *job, const struct failover_record *record)
{
	char *text = records_encode(&record, 1);

	job_env_set(job, JOB_ENV_RECORD, text);
	free(text);
}

void job_copy_detach(job_record_t *job)
{
	if (job->details)
		job_env_set(job, JOB_ENV_RECORD, NULL);
}

static int collect(void *item, void *context)
{
	job_record_t *job = item;
	struct collection *all = context;
	const char *text = job->details ? job_env_text(job, JOB_ENV_RECORD) : NULL;
	uint32_t count = 0;
	struct failover_record *copies =
		text ? records_decode(text, &count, &(struct diag){0}) : NULL;

	for (uint32_t i = 0; copies && i < count; i++) {
		all->records = alloc_grow(all->records, all->count, sizeof(*all->records));
		all->records[all->count++] = copies[i];
	}
	free(copies);
	job_copy_detach(job);
	return 0;
}

struct failover_record *job_copy_collect(struct failover_record *records, uint32_t *count)
{
	struct collection all = {0};

	for (; all.count < *count; all.count++) {
		all.records = alloc_grow(all.records, all.count, sizeof(*all.records));
		all.records[all.count] = records[all.count];
	}
	free(records);
	list_for_each(job_list, collect, &all);
	*count = all.count;
	return all.records;
}
