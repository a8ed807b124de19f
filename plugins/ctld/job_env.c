#include "plugins/ctld/job_env.h"

#include "common/base/number.h"
#include "common/slurm/environment.h"

void job_env_set(job_record_t *job, const char *name, const char *value)
{
	job_details_t *details = job->details;
	uint16_t kept = 0;

	for (uint16_t i = 0; i < details->env_cnt; i++) {
		char *entry = details->env_sup[i];

		details->env_sup[i] = NULL;
		if (environment_value(entry, name))
			xfree(entry);
		else
			details->env_sup[kept++] = entry;
	}
	details->env_cnt = kept;
	if (!value)
		return;
	xrecalloc(details->env_sup, kept + 2, sizeof(char *));
	details->env_sup[details->env_cnt++] = xstrdup_printf("%s=%s", name, value);
}

void job_env_set_number(job_record_t *job, const char *name, uint32_t value)
{
	char text[sizeof("4294967295")];

	snprintf(text, sizeof(text), "%u", value);
	job_env_set(job, name, text);
}

const char *job_env_text(const job_record_t *job, const char *name)
{
	for (uint16_t i = 0; i < job->details->env_cnt; i++) {
		const char *value = environment_value(job->details->env_sup[i], name);

		if (value)
			return value;
	}
	return NULL;
}

uint32_t job_env_number(const job_record_t *job, const char *name)
{
	const char *value = job_env_text(job, name);
	uint32_t number = 0;

	if (value)
		parse_u32(value, UINT32_MAX, &number);
	return number;
}
