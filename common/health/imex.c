#include "common/health/imex.h"

#include <stdio.h>
#include <string.h>

bool imex_waits_for_ever(const char *config)
{
	char sign = '-';

	for (const char *line = config; *line; line += strcspn(line, "\n")) {
		line += strspn(line, " \t\r\n");
		if (strncmp(line, IMEX_GRACE_KEY, strlen(IMEX_GRACE_KEY)) == 0)
			sscanf(line + strlen(IMEX_GRACE_KEY), " = %c", &sign);
	}
	return sign == '-';
}
