/*
 * The limits that operators have lowered with 'srack power --limit', and the file that keeps them.
 */
#ifndef NVL72_POWER_OVERRIDES_H
#define NVL72_POWER_OVERRIDES_H

#include "common/base/diag.h"

#define OVERRIDES_VERSION 1

struct override {
	char *device;
	int64_t limit_w;
	int64_t until_ms; /* since 1970 */
};

struct overrides {
	struct override *items;
	uint32_t count;
};

const struct override *overrides_find(const struct overrides *overrides, const char *device);
void overrides_set(struct overrides *overrides, const char *device, int64_t limit_w,
		   int64_t until_ms);
void overrides_remove(struct overrides *overrides, const char *device);
void overrides_clear(struct overrides *overrides);

/* The caller frees the text. */
char *overrides_encode(const struct overrides *overrides);
bool overrides_decode(const char *text, struct origin at, struct overrides *overrides,
		      struct diag *diag);

#endif
