/* The answer to srack power. */
#ifndef SRACKD_POWER_LISTING_H
#define SRACKD_POWER_LISTING_H

#include "tools/srackd/power_state.h"

bool power_listing(struct connection *connection, json_object *request, struct diag *diag);

#endif
