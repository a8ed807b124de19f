/* Seeded random numbers for simulations, the same on every machine. */
#ifndef NVL72_SIM_RANDOM_H
#define NVL72_SIM_RANDOM_H

#include <math.h>
#include <stdint.h>

/* Strictly between 0 and 1. */
static inline double random_unit(uint64_t *state)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;

	uint64_t mixed = (*state ^ *state >> 29) * 0xbf58476d1ce4e5b9ULL;

	return ((double)(mixed >> 11) + 0.5) / 0x1p53;
}

static inline double random_between(uint64_t *state, double low, double high)
{
	return low + (high - low) * random_unit(state);
}

static inline double random_normal(uint64_t *state)
{
	double radius = sqrt(-2 * log(random_unit(state)));

	return radius * cos(2 * M_PI * random_unit(state));
}

#endif
