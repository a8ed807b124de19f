#include "common/config/power_keys.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/watts.h"

#define MAX_URL_BYTES 1024

bool power_keys_set_floor(const struct target *target, const struct conf_pair *pair)
{
	struct dim_policy *policy = &target->power_config->dimming;
	double percent = 0;
	const char *end = decimal_read(pair->value, &percent);

	policy->floor_fraction = policy->floor_w = 0;
	if (!strchr(pair->value, '%'))
		return keys_set_watts(pair, 100, &policy->floor_w, target->diag);
	policy->floor_fraction = percent / 100;
	if (end != pair->value && strcmp(end, "%") == 0 && percent <= 100)
		return true;
	return diag_fail_at(target->diag, pair->at,
			    "PowerFloor=%.80s is not a share of at most 100%%, such as 40%%",
			    pair->value);
}

bool power_keys_set_ramp(const struct target *target, const struct conf_pair *pair)
{
	struct conf_pair rate = *pair;
	const char *slash = strrchr(pair->value, '/');

	rate.value = alloc_string(pair->value);
	if (slash && strcasecmp(slash, "/s") == 0)
		rate.value[slash - pair->value] = '\0';

	bool ok = keys_set_watts(&rate, 0, &target->power_config->dimming.ramp_w, target->diag);

	free(rate.value);
	return ok;
}

static bool set_limit(const struct target *target, const struct conf_pair *pair)
{
	return keys_set_watts(pair, POWER_LEAST_LIMIT_W, &target->power->limit_w, target->diag);
}

static bool set_fixed(const struct target *target, const struct conf_pair *pair)
{
	return keys_set_watts(pair, 0, &target->power->fixed_w, target->diag);
}

static bool set_racks(const struct target *target, const struct conf_pair *pair)
{
	return conf_names(pair, &target->power->members[FEEDS_RACKS], target->diag);
}

static bool set_nodes(const struct target *target, const struct conf_pair *pair)
{
	return conf_names(pair, &target->power->members[FEEDS_NODES], target->diag);
}

static bool set_children(const struct target *target, const struct conf_pair *pair)
{
	return conf_names(pair, &target->power->members[FEEDS_DEVICES], target->diag);
}

/* The URL is left out of the errors, since it may hold a password. */
static bool add_meter(struct power_rule *rule, const char *url, struct origin at, struct diag *diag)
{
	const char *host = url + strnlen(url, strlen("https://"));

	if (strncasecmp(url, "https://", strlen("https://")) != 0 || !*host ||
	    strlen(url) > MAX_URL_BYTES)
		return diag_fail_at(
			diag, at, "Meter takes URLs that start with https://, of at most %d bytes",
			MAX_URL_BYTES);
	if (host[strcspn(host, "@/")] == '@')
		return diag_fail_at(diag, at,
				    "a Meter's URL may not hold a user or password; put them in a "
				    "file, and name it in MeterLogin");
	names_add(&rule->meters, url);
	return true;
}

static bool set_meters(const struct target *target, const struct conf_pair *pair)
{
	char *list = alloc_string(pair->value), *rest = list;
	bool ok = true;

	while (ok && rest)
		ok = add_meter(target->power, strsep(&rest, ","), pair->at, target->diag);
	free(list);
	return ok;
}

static bool set_path(const struct conf_pair *pair, const char **path, struct diag *diag)
{
	*path = pair->value;
	if (pair->value[0] == '/')
		return true;
	return diag_fail_at(diag, pair->at, "%s=%.200s is not an absolute path", pair->key,
			    pair->value);
}

static bool set_login(const struct target *target, const struct conf_pair *pair)
{
	return set_path(pair, &target->power->meter_login, target->diag);
}

static bool set_authority(const struct target *target, const struct conf_pair *pair)
{
	return set_path(pair, &target->power->meter_ca, target->diag);
}

static const struct key device_keys[] = {
	{"Limit", set_limit},	   {"Fixed", set_fixed},       {"Racks", set_racks},
	{"Nodes", set_nodes},	   {"Children", set_children}, {"Meter", set_meters},
	{"MeterLogin", set_login}, {"MeterCA", set_authority}, {NULL, NULL},
};
static const struct key_table device_table = {
	device_keys,
	" on a PowerName line, which takes Limit, Racks, Children, Nodes, Fixed, Meter, MeterLogin "
	"and MeterCA",
};

bool power_keys_add_rule(struct power_config *power, const struct conf_line *line,
			 struct diag *diag)
{
	const char *name = line->pairs[0].value;

	power->rules = alloc_grow(power->rules, power->names.count, sizeof(*power->rules));

	struct power_rule *rule = &power->rules[power->names.count];
	struct target target = {.power = rule, .diag = diag};
	struct origin seen[ARRAY_COUNT(device_keys)] = {0};

	names_add(&power->names, name);
	*rule = (struct power_rule){.at = line->pairs[0].at, .parent = -1};
	if (!*name || strpbrk(name, "=,[ ") || strlen(name) > POWER_MAX_NAME_BYTES)
		return diag_fail_at(diag, rule->at,
				    "PowerName takes one name of at most %d bytes, such as panel1",
				    POWER_MAX_NAME_BYTES);
	if (power->names.count > NAMES_MAX)
		return diag_fail_at(diag, rule->at, "there are more than %d PowerName lines",
				    NAMES_MAX);
	if (!keys_set_pairs(&target, &device_table, line->pairs + 1, line->count - 1, seen))
		return false;
	for (int kind = 0; kind < FEEDS_KINDS; kind++) {
		power->member_counts[kind] += rule->members[kind].count;
		if (power->member_counts[kind] > 2 * NAMES_MAX)
			return diag_fail_at(diag, rule->at,
					    "the PowerName lines list too many names; Slurm has at "
					    "most %d nodes",
					    NAMES_MAX);
	}
	if (rule->limit_w > 0 && rule->fixed_w >= rule->limit_w)
		return diag_fail_at(diag, rule->at,
				    "the Fixed load of %s leaves nothing of its Limit", name);
	if (rule->limit_w == 0)
		diag_warn_at(diag, rule->at, "%s has no Limit, so it dims nothing", name);
	return true;
}

/* Each rack, node or device may be fed once. */
static bool check_fed_once(const struct power_config *power, enum feeds kind, struct diag *diag)
{
	static const char *const words[] = {"rack", "node", "device"};
	uint32_t *owners = alloc_array(power->member_counts[kind], sizeof(*owners));
	struct names all = {0};
	bool ok = true;

	for (uint32_t r = 0; r < power->names.count; r++) {
		for (uint32_t i = 0; i < power->rules[r].members[kind].count; i++) {
			owners[all.count] = r;
			names_add(&all, power->rules[r].members[kind].name[i]);
		}
	}

	struct name_index *index = name_index_create(&all);

	for (uint32_t i = 0; ok && i < all.count; i++) {
		uint32_t first = owners[name_index_find(index, all.name[i])];

		if (first != owners[i])
			ok = diag_fail_at(diag, power->rules[owners[i]].at,
					  "%s %.80s is under two devices, %s (line %u) and %s",
					  words[kind], all.name[i], power->names.name[first],
					  power->rules[first].at.line,
					  power->names.name[owners[i]]);
	}
	name_index_destroy(index);
	names_clear(&all);
	free(owners);
	return ok;
}

static bool link_children(struct power_config *power, uint32_t r, const struct name_index *index,
			  struct diag *diag)
{
	const struct power_rule *rule = &power->rules[r];
	const struct names *children = &rule->members[FEEDS_DEVICES];
	const struct power_rule *first =
		&power->rules[name_index_find(index, power->names.name[r])];

	if (first != rule)
		return diag_fail_at(diag, rule->at, "%s already has a PowerName line, at %s:%u",
				    power->names.name[r], first->at.file, first->at.line);
	for (uint32_t i = 0; i < children->count; i++) {
		int32_t child = name_index_find(index, children->name[i]);

		if (child < 0)
			return diag_fail_at(diag, rule->at,
					    "there is no PowerName=%.80s; racks go in Racks=",
					    children->name[i]);
		power->rules[child].parent = (int32_t)r;
	}
	return true;
}

/* A walk upwards that meets its own trail has found a cycle; an older trail leads to a root. */
static bool check_no_cycle(const struct power_config *power, struct diag *diag)
{
	uint32_t *trail = alloc_array(power->names.count, sizeof(*trail));
	bool ok = true;

	for (uint32_t r = 0; ok && r < power->names.count; r++) {
		int32_t at = (int32_t)r;

		for (; at >= 0 && !trail[at]; at = power->rules[at].parent)
			trail[at] = r + 1;
		if (at < 0 || trail[at] != r + 1)
			continue;

		int32_t parent = power->rules[at].parent;

		ok = diag_fail_at(
			diag, power->rules[parent].at,
			"the power tree has a cycle: %s feeds %s, and is itself fed by it",
			power->names.name[parent], power->names.name[at]);
	}
	free(trail);
	return ok;
}

bool power_keys_finish(struct power_config *power, struct diag *diag)
{
	struct name_index *index = name_index_create(&power->names);
	bool ok = true;

	for (uint32_t r = 0; ok && r < power->names.count; r++)
		ok = link_children(power, r, index, diag);
	name_index_destroy(index);
	for (int kind = 0; ok && kind < FEEDS_KINDS; kind++)
		ok = check_fed_once(power, (enum feeds)kind, diag);
	return ok && check_no_cycle(power, diag);
}

void power_keys_clear(struct power_config *power)
{
	for (uint32_t r = 0; r < power->names.count; r++) {
		for (int kind = 0; kind < FEEDS_KINDS; kind++)
			names_clear(&power->rules[r].members[kind]);
		names_clear(&power->rules[r].meters);
	}
	free(power->rules);
	names_clear(&power->names);
}
