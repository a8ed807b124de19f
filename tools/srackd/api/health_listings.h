/* The answers to 'srack nodes' and 'srack causes'. */
#ifndef NVL72_SRACKD_API_HEALTH_LISTINGS_H
#define NVL72_SRACKD_API_HEALTH_LISTINGS_H

#include "tools/srackd/api/listings.h"
#include "tools/srackd/model/node.h"

/* From the best to the worst. */
enum standing {
	STANDING_OK,
	STANDING_UNHEARD,
	STANDING_CHOSEN_LAST,
	STANDING_DOUBTFUL,
	STANDING_OUT, /* by someone else's word */
	STANDING_RETIRED,
	STANDING_QUARANTINED,
	STANDING_SILENT,
	STANDING_FAULT,
	STANDING_STRUCK_OUT,
	STANDINGS
};

enum standing standing_of(const struct node *node);
const char *standing_name(enum standing standing);

bool health_listings_nodes(struct listing *listing);
bool health_listings_causes(struct listing *listing);

#endif
