/* Storing the Key=Value pairs of an nvl72.conf line by a table, for config.c and power_keys.c. */
#ifndef NVL72_CONFIG_KEYS_H
#define NVL72_CONFIG_KEYS_H

#include "common/config/conffile.h"

/* What a key's value is stored into: the file, and the rule that the line began, if any. */
struct target {
	struct config *config;
	struct rack_settings *settings;
	struct fabric_rule *fabric;
	struct power_config *power_config;
	struct power_rule *power;
	struct diag *diag;
};

struct key {
	const char *name;
	bool (*set)(const struct target *target, const struct conf_pair *pair);
};

struct key_table {
	const struct key *keys; /* ends with a NULL name */
	const char *where;	/* follows "unknown key 'X'" in the error */
};

/*
 * Calls each pair's setter. `seen` remembers where each key of the table was last given, so that a
 * repeated one earns a warning.
 */
bool keys_set_pairs(const struct target *target, const struct key_table *table,
		    const struct conf_pair *pairs, uint32_t count, struct origin *seen);

/* Reads the pair's value as a power of at least `least_w`. */
bool keys_set_watts(const struct conf_pair *pair, double least_w, double *watts, struct diag *diag);

#endif
