#include "common/checkpoint/lapses.h"

#include <stdlib.h>

#include "common/base/alloc.h"

/* A bug that comes at the same point would have come again by then. */
#define PROOF_FACTOR 2

/* It is bounded so that no arithmetic on a damaged one overflows. */
static int64_t read_length_ms(json_object *event, const char *key)
{
	int64_t length_ms = json_read_i64(event, key, &(bool){true});

	return length_ms > 0 && length_ms < INT64_C(1) << 40 ? length_ms : 0;
}

void lapses_take_pace(struct lapses *lapses, json_object *event)
{
	lapses->gpus_have_worked = json_read_bool(event, "gpus_have_worked", &(bool){true});
	lapses->longest_pause_ms = read_length_ms(event, "longest_pause_ms");
}

void lapses_put_pace(json_object *event, bool gpus_have_worked, int64_t longest_pause_ms)
{
	json_put_bool(event, "gpus_have_worked", gpus_have_worked);
	json_put_int(event, "longest_pause_ms", longest_pause_ms);
}

void lapses_take_end(struct lapses *lapses, json_object *event, bool is_hang)
{
	bool has_suspect = true;
	const char *suspect = json_read_string(event, "node", &has_suspect);
	bool accuses = has_suspect && json_read_bool(event, "accused", &(bool){true});
	int64_t point_ms = read_length_ms(event, "point_ms");

	if (point_ms >= PROGRESS_MS)
		lapses->restarts = lapses->hangs = 0;
	lapses->restarts++;
	lapses->hangs += is_hang;
	lapses->crash_point_ms = is_hang ? 0 : point_ms;
	lapses->proof_ms =
		PROOF_FACTOR * (point_ms > lapses->point_ms ? point_ms : lapses->point_ms);
	lapses->point_ms = point_ms;
	lapses->accused_of_hang = is_hang;
	alloc_replace(&lapses->accused, accuses ? suspect : NULL);
	alloc_replace(&lapses->suspect, has_suspect && !accuses ? suspect : NULL);
}

void lapses_start_anew(struct lapses *lapses)
{
	lapses->restarts = lapses->hangs = 0;
	lapses->crash_point_ms = 0;
}

void lapses_clear(struct lapses *lapses)
{
	free(lapses->suspect);
	free(lapses->accused);
	*lapses = (struct lapses){0};
}
