#include "common/config/xid_rules.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/number.h"

#define ACTIONS "ignore, restart, retire or fault"

static enum xid_action action_named(const char *word)
{
	static const char *const words[] = {
		[XID_ACTION_IGNORE] = "ignore",
		[XID_ACTION_RESTART] = "restart",
		[XID_ACTION_RETIRE] = "retire",
		[XID_ACTION_FAULT] = "fault",
	};

	for (enum xid_action action = XID_ACTION_IGNORE; action <= XID_ACTION_FAULT; action++) {
		if (strcasecmp(word, words[action]) == 0)
			return action;
	}
	return XID_ACTION_DEFAULT;
}

static bool read_action(const struct conf_line *line, enum xid_action *action, struct diag *diag)
{
	for (const struct conf_pair *pair = line->pairs + 1; pair < line->pairs + line->count;
	     pair++) {
		if (!conf_key_is(pair, "Action"))
			return diag_fail_at(
				diag, pair->at,
				"unknown key '%.80s' on an Xid line, which takes Action",
				pair->key);
		if (*action)
			return diag_fail_at(diag, pair->at, "an Xid line takes one Action");
		*action = action_named(pair->value);
		if (!*action)
			return diag_fail_at(diag, pair->at, "Action=%.80s is none of " ACTIONS,
					    pair->value);
	}
	if (*action)
		return true;
	return diag_fail_at(diag, line->pairs[0].at,
			    "Xid=%.80s needs Action= on its line: " ACTIONS, line->pairs[0].value);
}

/* "109" or "179-181"; it cuts the text. */
static bool read_range(char *text, uint32_t *first, uint32_t *last)
{
	const char *first_text = strsep(&text, "-");

	if (!parse_u32(first_text, XID_HIGHEST_RULE, first))
		return false;
	return parse_u32(text ? text : first_text, XID_HIGHEST_RULE, last) && *first &&
	       *first <= *last;
}

bool xid_rules_add(struct xid_rules *rules, const struct conf_line *line, struct diag *diag)
{
	const struct conf_pair *pair = &line->pairs[0];
	enum xid_action action = XID_ACTION_DEFAULT;
	uint32_t first = 0, last = 0, replaced = 0;

	if (!read_action(line, &action, diag))
		return false;

	char *list = alloc_string(pair->value), *rest = list;
	bool ok = true;

	while (ok && rest) {
		ok = read_range(strsep(&rest, ","), &first, &last);
		for (uint32_t xid = first; ok && xid <= last; xid++) {
			if (rules->actions[xid] && rules->actions[xid] != action)
				replaced = xid;
			rules->actions[xid] = (uint8_t)action;
		}
	}
	free(list);
	if (!ok)
		return diag_fail_at(diag, pair->at,
				    "Xid=%.80s is not a list of numbers from 1 to %d, such as 109 "
				    "or 94,179-181",
				    pair->value, XID_HIGHEST_RULE);
	if (replaced)
		diag_warn_at(diag, pair->at, "this replaces an earlier Action for Xid %u",
			     replaced);
	return true;
}

enum xid_action xid_rules_action(const struct xid_rules *rules, uint32_t xid)
{
	return xid <= XID_HIGHEST_RULE ? (enum xid_action)rules->actions[xid] : XID_ACTION_DEFAULT;
}
