/* ReserveRacks: how many whole racks are kept idle, to take over from racks that fail. */
#ifndef NVL72_CONFIG_RESERVE_H
#define NVL72_CONFIG_RESERVE_H

#include <stdbool.h>
#include <stdint.h>

/* The value of ReserveRacks: a count or a percentage, so at most one of the two is set. */
struct reserve_policy {
	uint32_t racks;
	uint32_t fraction_ppm; /* of the racks in ordinary use: 2% is 20,000 */
};

/* Reads "3", "2%" or "1.5%". */
bool reserve_parse(const char *text, struct reserve_policy *policy);

/* The reserve among `racks` racks of one fabric and platform. It always leaves one rack. */
uint32_t reserve_among(struct reserve_policy policy, uint32_t racks);

/* The fewest racks that leave `working` after their reserve. */
uint32_t reserve_racks_needed(struct reserve_policy policy, uint32_t working);

#endif
