/* The simulator's future events: the earliest comes first, and of equals the first added. */
#ifndef NVL72_SIM_AGENDA_H
#define NVL72_SIM_AGENDA_H

#include <stdbool.h>
#include <stdint.h>

struct event {
	double time_s;
	uint64_t serial; /* set by agenda_add() */
	uint32_t kind, subject, detail;
};

/* A binary heap; it starts zeroed. */
struct agenda {
	struct event *events;
	uint32_t count, room;
	uint64_t added;
};

void agenda_add(struct agenda *agenda, struct event event);

/* The time of the earliest event; infinite if there is none. */
double agenda_next_s(const struct agenda *agenda);
struct event agenda_take(struct agenda *agenda);

#endif
