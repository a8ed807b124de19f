/* The variables that a job gets. */
#ifndef NVL72_ENVIRONMENT_H
#define NVL72_ENVIRONMENT_H

#include <stdbool.h>
#include <string.h>

#define ENV_FAILOVER_COUNT "NVL72_FAILOVER_COUNT"
#define ENV_REPLACED "NVL72_REPLACED"
#define ENV_TIME_USED "NVL72_TIME_USED"

/* Linux refuses to start a program with a variable of over 128 kB. */
#define ENV_REPLACED_MAX_BYTES 32768

/* The value, if `entry` is NAME=value for this name; otherwise NULL. */
static inline const char *environment_value(const char *entry, const char *name)
{
	size_t length = strlen(name);

	return entry && strncmp(entry, name, length) == 0 && entry[length] == '='
		       ? entry + length + 1
		       : NULL;
}

static inline bool environment_is_failover_entry(const char *entry)
{
	return environment_value(entry, ENV_FAILOVER_COUNT) ||
	       environment_value(entry, ENV_REPLACED) || environment_value(entry, ENV_TIME_USED);
}

#endif
