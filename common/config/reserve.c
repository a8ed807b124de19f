#include "common/config/reserve.h"

#include <ctype.h>
#include <string.h>

#include "common/base/names.h"
#include "common/base/number.h"

#define MILLION 1000000

static bool parse_percent(const char *text, uint32_t *ppm)
{
	uint64_t sum = 0;
	uint32_t scale = MILLION / 100;
	bool has_digit = false;

	for (; isdigit((unsigned char)*text) && sum <= MILLION; text++, has_digit = true)
		sum = sum * 10 + (uint64_t)(*text - '0') * scale;
	if (*text == '.') {
		for (text++; isdigit((unsigned char)*text); text++, has_digit = true) {
			scale /= 10;
			sum += (uint64_t)(*text - '0') * scale;
		}
	}
	*ppm = (uint32_t)sum;
	return has_digit && sum <= MILLION && strcmp(text, "%") == 0;
}

bool reserve_parse(const char *text, struct reserve_policy *policy)
{
	*policy = (struct reserve_policy){0};
	return parse_u32(text, NAMES_MAX, &policy->racks) ||
	       parse_percent(text, &policy->fraction_ppm);
}

uint32_t reserve_among(struct reserve_policy policy, uint32_t racks)
{
	uint64_t fraction_of_all = (uint64_t)policy.fraction_ppm * racks;
	uint32_t reserve = policy.racks;

	/* The least r with r >= fraction * (racks - r). */
	if (fraction_of_all >= MILLION / 2)
		reserve = divide_up(fraction_of_all, MILLION + policy.fraction_ppm);
	return min_u32(reserve, minus_u32(racks, 1));
}

uint32_t reserve_racks_needed(struct reserve_policy policy, uint32_t working)
{
	uint32_t racks = working + policy.racks;

	while (racks - reserve_among(policy, racks) < working)
		racks++;
	return racks;
}
