#include "plugins/spank/stepd/job_vars.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/names.h"
#include "common/racks/segments.h"
#include "common/slurm/environment.h"

const char *job_var(spank_t spank, const char *name)
{
	char **entries = NULL;
	const char *value = NULL;

	if (spank_get_item(spank, S_JOB_ENV, &entries) != ESPANK_SUCCESS)
		return NULL;
	for (; entries && *entries && !value; entries++)
		value = environment_value(*entries, name);
	return value;
}

uint32_t job_var_number(spank_t spank, const char *name)
{
	const char *text = job_var(spank, name);
	uint32_t number = 0;

	if (!text || !parse_u32(text, UINT32_MAX, &number))
		return 0;
	return number;
}

static void set_number(spank_t spank, const char *name, uint32_t number)
{
	char text[sizeof("4294967295")];

	snprintf(text, sizeof(text), "%u", number);
	spank_setenv(spank, name, text, 1);
}

/* The topology address is "rack.node", and either name may hold dots. */
static void set_rack(spank_t spank, const char *node)
{
	const char *address = job_var(spank, "SLURM_TOPOLOGY_ADDR");
	const char *pattern = job_var(spank, "SLURM_TOPOLOGY_ADDR_PATTERN");

	if (!address || !pattern || strcmp(pattern, "block.node") != 0 ||
	    strlen(address) <= strlen(node))
		return;

	char *rack = alloc_format("%.*s", (int)(strlen(address) - strlen(node) - 1), address);

	spank_setenv(spank, ENV_RACK, rack, 1);
	free(rack);
}

/* The controller's word, as SIZES:NAMES, goes before the address. */
static void set_listed_rack(spank_t spank, uint32_t rank, uint32_t count)
{
	const char *text = job_var(spank, ENV_RACKS);
	const char *colon = text ? strchr(text, ':') : NULL;

	if (!colon)
		return;

	char *sizes = alloc_format("%.*s", (int)(colon - text), text);
	struct names racks = {0};
	uint32_t rack = 0;

	if (segments_locate(sizes, count, rank, &rack, &(uint32_t){0}) &&
	    names_expand(&racks, colon + 1) && rack < racks.count)
		spank_setenv(spank, ENV_RACK, racks.name[rack], 1);
	names_clear(&racks);
	free(sizes);
}

static void set_segment(spank_t spank, const char *node)
{
	const char *sizes = job_var(spank, ENV_SEGMENT_NODES),
		   *list = job_var(spank, "SLURM_JOB_NODELIST");
	uint32_t rank = 0, count = 0, segment = 0, segment_rank = 0;

	if (sizes && list && names_locate(list, node, &rank, &count) &&
	    segments_locate(sizes, count, rank, &segment, &segment_rank)) {
		set_number(spank, ENV_SEGMENT, segment);
		set_number(spank, ENV_SEGMENT_RANK, segment_rank);
		set_listed_rack(spank, rank, count);
	}
}

void job_vars_set_place(spank_t spank)
{
	/* slurmstepd's own, which the user cannot have changed. */
	const char *node = getenv("SLURMD_NODENAME");

	/* srun has brought the batch host's values along. */
	spank_unsetenv(spank, ENV_RACK);
	spank_unsetenv(spank, ENV_SEGMENT);
	spank_unsetenv(spank, ENV_SEGMENT_RANK);
	if (!node)
		return;
	set_rack(spank, node);
	set_segment(spank, node);
}
