/* Reading lengths of time, such as the 30m of --checkpoint-interval=30m. */
#ifndef NVL72_BASE_DURATION_H
#define NVL72_BASE_DURATION_H

#include <stdint.h>

#define DURATION_LONGEST_S (UINT64_C(365) * 86400)
#define DURATION_FORMS                                                                             \
	"a time from a second to a year, such as 90s, 30m or 1:30:00; a plain number is minutes"

/*
 * Seconds, from Slurm's forms (minutes, m:s, h:m:s, d-h, d-h:m, d-h:m:s) or a number with s, m, h
 * or d. 0 for any other text.
 */
uint32_t duration_parse(const char *text);

#endif
