/* What the readers of nvl72.conf's keys share: config.c and power_config.c. */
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
	const char *where;
};

/* `seen` has one place for each key of the table. */
bool keys_set_pairs(const struct target *target, const struct key_table *table,
		    const struct conf_pair *pairs, uint32_t count, struct origin *seen);

bool keys_set_watts(const struct conf_pair *pair, double least_w, double *watts, struct diag *diag);

#endif
