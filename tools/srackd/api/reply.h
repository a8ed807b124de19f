/*
 * The way of an answer to srack: its rows go out in slices, within the user's ration, and its end
 * once all that it may have told of is on the disk.
 */
#ifndef NVL72_SRACKD_API_REPLY_H
#define NVL72_SRACKD_API_REPLY_H

#include "tools/srackd/api/listings.h"

void reply_with_listing(struct connection *connection, json_object *request, listing_step *step);

/* For a command that has been carried out, or has failed with this error. */
void reply_with_outcome(struct connection *connection, const struct diag *diag);

#endif
