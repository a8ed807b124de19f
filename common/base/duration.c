#include "common/base/duration.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <strings.h>

#include "common/base/alloc.h"

/* Every Slurm library exports it. It is negative for a text that it refuses. */
int slurm_time_str2secs(const char *text);

/*
 * Whether the text is numbers with one mark between each two, none of them over a year. Slurm's
 * reader also takes "INFINITE", "-5" and "5-", and lets an int overflow.
 */
static bool is_safe_for_slurm(const char *text)
{
	char *end = NULL;

	for (const char *number = text; isdigit((unsigned char)*number); number = end + 1) {
		uint64_t value = strtoull(number, &end, 10), least_unit_s = 1;

		if (*end == '-')
			least_unit_s = 86400;
		else if (number > text && number[-1] == '-')
			least_unit_s = 3600;
		else if (*end == ':')
			least_unit_s = 60;
		if (value > DURATION_LONGEST_S / least_unit_s)
			return false;
		if (!*end)
			return true;
	}
	return false;
}

/* 0 for anything but a unit of time. */
static uint64_t seconds_in(const char *unit)
{
	static const struct {
		const char *name;
		uint64_t seconds;
	} units[] = {{"s", 1}, {"sec", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};

	for (size_t i = 0; i < ARRAY_COUNT(units); i++) {
		if (strcasecmp(unit, units[i].name) == 0)
			return units[i].seconds;
	}
	return 0;
}

static uint64_t read_seconds(const char *text)
{
	char *unit = NULL;

	if (is_safe_for_slurm(text)) {
		int seconds = slurm_time_str2secs(text);

		return seconds > 0 ? (uint64_t)seconds : 0;
	}
	if (!isdigit((unsigned char)*text))
		return 0;

	uint64_t count = strtoull(text, &unit, 10);

	if (count > DURATION_LONGEST_S)
		return 0;
	return count * seconds_in(unit);
}

uint32_t duration_parse(const char *text)
{
	uint64_t seconds = read_seconds(text);

	return seconds <= DURATION_LONGEST_S ? (uint32_t)seconds : 0;
}
