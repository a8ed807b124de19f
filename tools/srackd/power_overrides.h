/* Limits that an operator lowers for a time. They are kept in StateSaveLocation. */
#ifndef SRACKD_POWER_OVERRIDES_H
#define SRACKD_POWER_OVERRIDES_H

#include "tools/srackd/power.h"

bool power_overrides_open(const char *folder, struct diag *diag);

/* Lowers the dimmer's limits for this step. */
void power_overrides_apply(void);

bool power_overrides_order(struct connection *connection, json_object *request, struct diag *diag);

#endif
