/* The answer to srack power. */
#ifndef NVL72_SRACKD_API_POWER_LISTING_H
#define NVL72_SRACKD_API_POWER_LISTING_H

#include "tools/srackd/power/state.h"

bool power_listing(struct connection *connection, json_object *request, struct diag *diag);

#endif
