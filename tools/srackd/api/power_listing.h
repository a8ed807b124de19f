/* The answer to srack power. */
#ifndef NVL72_SRACKD_API_POWER_LISTING_H
#define NVL72_SRACKD_API_POWER_LISTING_H

#include "tools/srackd/api/listings.h"

bool power_listing(struct listing *listing);

#endif
