#include "common/config/keys.h"

#include "common/base/watts.h"

bool keys_set_pairs(const struct target *target, const struct key_table *table,
		    const struct conf_pair *pairs, uint32_t count, struct origin *seen)
{
	for (const struct conf_pair *pair = pairs; pair < pairs + count; pair++) {
		const struct key *key = table->keys;

		while (key->name && !conf_key_is(pair, key->name))
			key++;
		if (!key->name)
			return diag_fail_at(target->diag, pair->at, "unknown key '%.80s'%s",
					    pair->key, table->where);

		struct origin *before = &seen[key - table->keys];

		if (before->file)
			diag_warn_at(target->diag, pair->at, "%s replaces the value given at %s:%u",
				     key->name, before->file, before->line);
		*before = pair->at;
		if (!key->set(target, pair))
			return false;
	}
	return true;
}

bool keys_set_watts(const struct conf_pair *pair, double least_w, double *watts, struct diag *diag)
{
	const char *problem = watts_parse(pair->value, watts);

	if (problem)
		return diag_fail_at(diag, pair->at, "%s=%.80s %s", pair->key, pair->value, problem);
	if (*watts >= least_w)
		return true;
	return diag_fail_at(diag, pair->at, "%s=%.80s is below %.0f W; is its unit missing?",
			    pair->key, pair->value, least_w);
}
