#include "tools/sim/agenda.h"

#include <math.h>

#include "common/base/alloc.h"

static bool is_before(const struct event *a, const struct event *b)
{
	if (a->time_s != b->time_s)
		return a->time_s < b->time_s;
	return a->serial < b->serial;
}

void agenda_add(struct agenda *agenda, struct event event)
{
	uint32_t place = agenda->count++;

	if (place == agenda->room)
		agenda->events = alloc_grow(agenda->events, agenda->room++, sizeof(event));
	event.serial = agenda->added++;
	for (; place && is_before(&event, &agenda->events[(place - 1) / 2]);
	     place = (place - 1) / 2)
		agenda->events[place] = agenda->events[(place - 1) / 2];
	agenda->events[place] = event;
}

double agenda_next_s(const struct agenda *agenda)
{
	return agenda->count ? agenda->events[0].time_s : INFINITY;
}

struct event agenda_take(struct agenda *agenda)
{
	struct event *events = agenda->events, first = events[0], last = events[--agenda->count];
	uint32_t place = 0;

	for (uint32_t child; (child = 2 * place + 1) < agenda->count; place = child) {
		child += child + 1 < agenda->count && is_before(&events[child + 1], &events[child]);
		if (!is_before(&events[child], &last))
			break;
		events[place] = events[child];
	}
	events[place] = last;
	return first;
}
