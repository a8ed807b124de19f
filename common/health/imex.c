#include "common/health/imex.h"

#include <stdio.h>
#include <string.h>

bool imex_waits_for_ever(const char *config)
{
	char sign = '-';

	for (const char *line = config; line; line = strchr(line + 1, '\n')) {
		sscanf(line, " " IMEX_GRACE_KEY " = %c", &sign);
		if (!*line)
			break;
	}
	return sign == '-';
}
