#include "common/base/watts.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

/* 0 for anything but a unit of power. */
static double scale_of(const char *unit)
{
	static const struct {
		const char *name;
		double watts;
	} units[] = {
		{"", 1},    {"W", 1},	 {"watt", 1}, {"watts", 1},
		{"k", 1e3}, {"kW", 1e3}, {"MW", 1e6}, {"GW", 1e9},
	};

	for (size_t i = 0; i < ARRAY_COUNT(units); i++) {
		if (strcasecmp(unit, units[i].name) == 0)
			return units[i].watts;
	}
	return 0;
}

/* strtod would take "inf" and "0x10", and follows the locale of whoever loaded us. */
const char *decimal_read(const char *text, double *value)
{
	const char *next = text;
	double place = 1;

	for (*value = 0; *next && strchr(DIGITS, *next); next++)
		*value = *value * 10 + (*next - '0');
	if (next[0] != '.' || !next[1] || !strchr(DIGITS, next[1]))
		return next;
	for (next++; *next && strchr(DIGITS, *next); next++) {
		place *= 10;
		*value = *value * 10 + (*next - '0');
	}
	*value /= place;
	return next;
}

const char *watts_parse(const char *text, double *watts)
{
	const char *end = decimal_read(text, watts), *unit = end + strspn(end, " ");

	if (*end == ',')
		return "has a comma; write decimals with a point and no thousands separator, as in "
		       "400.5kW";
	if (strcmp(unit, "mW") == 0)
		return "is in milliwatts; write MW for megawatts";
	if (strcasestr(unit, "VA"))
		return "is apparent power; multiply it by the power factor and write W, kW or MW";
	if (end == text || scale_of(unit) == 0)
		return "is not a power, such as 800W, 400kW or 0.4MW";
	*watts = round(*watts * scale_of(unit));
	return *watts <= WATTS_MAX ? NULL : "is above 100 GW";
}

bool watts_is_unit(const char *word)
{
	return *word && (scale_of(word) > 0 || strcasestr(word, "VA"));
}

struct watts_text watts_format(double watts)
{
	struct watts_text out;

	if (watts >= 1e6)
		snprintf(out.text, sizeof(out.text), "%.2f MW", watts / 1e6);
	else if (watts >= 1e4)
		snprintf(out.text, sizeof(out.text), "%.1f kW", watts / 1e3);
	else
		snprintf(out.text, sizeof(out.text), "%.0f W", watts);
	return out;
}
