/* Reading the Redfish meters, each once a second, on a thread of their own. */
#ifndef NVL72_SRACKD_POWER_REDFISH_H
#define NVL72_SRACKD_POWER_REDFISH_H

#include "common/config/power_keys.h"

#define METER_PROBLEM_SIZE 256

struct meter_reading {
	bool fresh;
	double watts;
	int64_t read_ms;
	char problem[METER_PROBLEM_SIZE]; /* why it is not fresh; empty before the first answer */
};

struct meters;

/* It copies what it needs. NULL if there are none. */
struct meters *redfish_start(const struct power_config *config);

/* The thread frees them. */
void redfish_stop(struct meters *meters);

/* The sum of one rule's meters. */
struct meter_reading redfish_read(struct meters *meters, uint32_t rule);

#endif
