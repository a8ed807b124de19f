/* Small helpers for numbers. */
#ifndef NVL72_BASE_NUMBER_H
#define NVL72_BASE_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

static inline uint32_t min_u32(uint32_t a, uint32_t b)
{
	return a < b ? a : b;
}

static inline uint32_t max_u32(uint32_t a, uint32_t b)
{
	return a > b ? a : b;
}

/* a - b, stopping at zero. */
static inline uint32_t minus_u32(uint32_t a, uint32_t b)
{
	return a > b ? a - b : 0;
}

static inline uint32_t divide_up(uint64_t a, uint64_t b)
{
	uint64_t quotient = a / b + (a % b != 0);

	return quotient > UINT32_MAX ? UINT32_MAX : (uint32_t)quotient;
}

/* The sign of a - b, for sorting. */
static inline int compare_u64(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* For qsort. */
static inline int order_doubles(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/* Reads decimal digits and nothing else. False if there are none, or the value is above `most`. */
static inline bool parse_u32(const char *text, uint32_t most, uint32_t *value)
{
	uint64_t sum = 0;

	if (!*text)
		return false;
	for (; *text; text++) {
		if (*text < '0' || *text > '9')
			return false;
		sum = sum * 10 + (uint64_t)(*text - '0');
		if (sum > most)
			return false;
	}
	*value = (uint32_t)sum;
	return true;
}

#endif
