#include "plugins/ctld/job_env.h"

#include "common/base/number.h"
#include "common/slurm/environment.h"

/* Returns the new number of entries. */
static uint32_t set_in(char ***entries, uint32_t count, const char *name, const char *value)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < count; i++) {
		char *entry = (*entries)[i];

		(*entries)[i] = NULL;
		if (environment_value(entry, name))
			xfree(entry);
		else
			(*entries)[kept++] = entry;
	}
	if (!value)
		return kept;
	xrecalloc(*entries, kept + 2, sizeof(char *));
	(*entries)[kept] = xstrdup_printf("%s=%s", name, value);
	return kept + 1;
}

void job_env_set(job_record_t *job, const char *name, const char *value)
{
	job_details_t *details = job->details;

	details->env_cnt = (uint16_t)set_in(&details->env_sup, details->env_cnt, name, value);
}

/* Slurm puts SPANK_ before each name that lacks it. */
void job_env_set_in_scripts(char ***entries, uint32_t *count, const char *name, const char *value)
{
	char *prefixed = xstrdup_printf("SPANK_%s", name);

	*count = set_in(entries, *count, name, NULL);
	*count = set_in(entries, *count, prefixed, value);
	xfree(prefixed);
}

void job_env_set_for_scripts(job_record_t *job, const char *name, const char *value)
{
	job_env_set_in_scripts(&job->spank_job_env, &job->spank_job_env_size, name, value);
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
