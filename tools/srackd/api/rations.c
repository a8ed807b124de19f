#include "tools/srackd/api/rations.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "common/base/alloc.h"
#include "tools/srackd/runtime/now.h"

#define US_A_SECOND 1000000

/* What a user has left unused can be made up for, up to this long. */
#define BURST_US 2000000

struct ration {
	LIST_ENTRY(ration) entry;
	uid_t user;
	uint32_t listings;
	int64_t spent_until_us; /* the user's share of the time up to here is used up */
};

static LIST_HEAD(, ration) rations = LIST_HEAD_INITIALIZER(rations);

static int64_t now_us(void)
{
	return now_ms() * 1000;
}

/* One that is whole again is no different from a new one. */
static void forget_whole_rations(void)
{
	for (struct ration *ration = LIST_FIRST(&rations), *next; ration; ration = next) {
		next = LIST_NEXT(ration, entry);
		if (ration->listings || ration->spent_until_us > now_us() - BURST_US)
			continue;
		LIST_REMOVE(ration, entry);
		free(ration);
	}
}

static struct ration *find_or_add(uid_t user)
{
	struct ration *ration = LIST_FIRST(&rations);

	while (ration && ration->user != user)
		ration = LIST_NEXT(ration, entry);
	if (ration)
		return ration;
	forget_whole_rations();
	ration = alloc_array(1, sizeof(*ration));
	ration->user = user;
	LIST_INSERT_HEAD(&rations, ration, entry);
	return ration;
}

static void spend_us(struct ration *ration, int64_t us)
{
	if (ration->spent_until_us < now_us() - BURST_US)
		ration->spent_until_us = now_us() - BURST_US;
	ration->spent_until_us += us;
}

struct ration *ration_begin_listing(uid_t user)
{
	struct ration *ration = find_or_add(user);

	if (ration->listings >= RATION_LISTINGS_AT_ONCE || ration_is_spent(ration))
		return NULL;
	ration->listings++;
	spend_us(ration, US_A_SECOND / RATION_LISTINGS_A_SECOND);
	return ration;
}

void ration_end_listing(struct ration *ration)
{
	if (ration)
		ration->listings--;
}

bool ration_is_spent(const struct ration *ration)
{
	return ration && ration->spent_until_us > now_us();
}

void ration_spend(struct ration *ration, uint64_t bytes)
{
	if (ration)
		spend_us(ration, (int64_t)(bytes * US_A_SECOND / RATION_BYTES_A_SECOND));
}
