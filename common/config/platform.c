#include "common/config/platform.h"

#include <strings.h>

#include "common/base/alloc.h"

/*
 * NVIDIA models a GB200 node as 6.7 kW, 1.4 kW of it static. The others' CPUs and overhead are
 * taken to be the same for each CPU and GPU, and Vera Rubin's GPU is what is left of a 190 kW rack.
 */
static const struct platform platforms[] = {
	{"gb200", 18, 4, 16, 1200, 500, 1400},
	{"gb300", 18, 4, 16, 1400, 500, 1400},
	{"catalina", 36, 2, 32, 1200, 500, 700},
	{"vera-rubin", 18, 4, 16, 2160, 500, 1400},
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
