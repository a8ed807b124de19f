#include "common/platform.h"

#include <strings.h>

#include "common/alloc.h"

static const struct platform platforms[] = {
	{"gb200", 18, 4, 16},
	{"gb300", 18, 4, 16},
	{"catalina", 36, 2, 32},
	{"vera-rubin", 18, 4, 16},
};

const struct platform *platform_default(void)
{
	return &platforms[0];
}

const struct platform *platform_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(platforms); i++) {
		if (strcasecmp(platforms[i].name, name) == 0)
			return &platforms[i];
	}
	return NULL;
}
