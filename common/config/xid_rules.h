/* The Xid lines of nvl72.conf, on which a site says what an Xid error is to mean. */
#ifndef NVL72_CONFIG_XID_RULES_H
#define NVL72_CONFIG_XID_RULES_H

#include "common/config/conffile.h"

#define XID_HIGHEST_RULE 999

enum xid_action {
	XID_ACTION_DEFAULT,
	XID_ACTION_IGNORE,
	XID_ACTION_RESTART,
	XID_ACTION_RETIRE,
	XID_ACTION_FAULT,
};

struct xid_rules {
	uint8_t actions[XID_HIGHEST_RULE + 1]; /* an enum xid_action for each Xid */
};

/* Takes a line that starts with Xid=. */
bool xid_rules_add(struct xid_rules *rules, const struct conf_line *line, struct diag *diag);

enum xid_action xid_rules_action(const struct xid_rules *rules, uint32_t xid);

#endif
