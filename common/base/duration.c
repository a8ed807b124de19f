#include "common/base/duration.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Reads up to `most` numbers that colons separate. Returns how many, or 0 if anything else follows.
 */
static uint32_t read_fields(const char *text, uint64_t *fields, uint32_t most)
{
	for (uint32_t count = 0; count < most && isdigit((unsigned char)*text); text++) {
		char *end = NULL;

		fields[count] = strtoull(text, &end, 10);
		if (fields[count++] > DURATION_LONGEST_S)
			return 0;
		text = end;
		if (*text != ':')
			return *text ? 0 : count;
	}
	return 0;
}

static uint64_t read_seconds(const char *text)
{
	static const char units[] = "smhd";
	static const uint64_t unit_s[] = {1, 60, 3600, 86400};
	char *end = NULL;
	uint64_t first = isdigit((unsigned char)*text) ? strtoull(text, &end, 10) : UINT64_MAX;
	uint64_t f[3] = {0};

	if (first > DURATION_LONGEST_S)
		return 0;

	const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : NULL;

	if (unit && (!end[1] || strcasecmp(end, "min") == 0 || strcasecmp(end, "sec") == 0))
		return first * unit_s[unit - units];
	if (*end == '-')
		return read_fields(end + 1, f, 3) ? first * 86400 + f[0] * 3600 + f[1] * 60 + f[2]
						  : 0;

	uint32_t count = read_fields(text, f, 3);

	return count == 3 ? f[0] * 3600 + f[1] * 60 + f[2] : count ? f[0] * 60 + f[1] : 0;
}

uint32_t duration_parse(const char *text)
{
	uint64_t seconds = read_seconds(text);

	return seconds <= DURATION_LONGEST_S ? (uint32_t)seconds : 0;
}
