#include "common/health/symptoms.h"

#include <math.h>
#include <string.h>

/* A counter that leaps further has been reset to garbage. */
#define LONGEST_LEAP 1000

/* As NVIDIA's DCGM has it. The rate is high for a while after a link has trained. */
#define MOST_BIT_ERROR_RATE 1.01e-12

static void track(int64_t *since_ms, bool is_present, int64_t now_ms)
{
	if (!is_present)
		*since_ms = 0;
	else if (!*since_ms)
		*since_ms = now_ms;
}

static void tally_add(struct tally *tally, uint32_t events, int64_t gap_ms, int64_t now_ms)
{
	if (!events)
		return;
	if (now_ms - tally->last_ms > gap_ms)
		tally->count = 0;
	tally->count += events;
	tally->last_ms = now_ms;
}

static uint64_t counter_rise(struct counter *counter, uint64_t value)
{
	uint64_t rise = counter->is_known && value > counter->value ? value - counter->value : 0;

	*counter = (struct counter){true, value};
	return rise;
}

static bool fabric_says(const struct gpu_state *state, enum fabric_health part)
{
	if (part == FABRIC_MISCONFIGURED)
		return (state->fabric_health >> part & 0xf) > 1;
	return (state->fabric_health >> part & 0x3) == 1;
}

/* The driver's own slowdown for heat also shows on some GPUs that idle. */
static bool is_hot(uint64_t slowdowns)
{
	if (slowdowns & SLOWDOWN_DRIVER_HEAT && !(slowdowns & SLOWDOWN_IDLE))
		return true;
	if (slowdowns & SLOWDOWN_HARDWARE && !(slowdowns & SLOWDOWN_POWER_BRAKE))
		return true;
	return slowdowns & SLOWDOWN_HEAT;
}

static void add_debt(int64_t *debt_ms, bool is_slowed, int64_t step_ms)
{
	*debt_ms += is_slowed ? step_ms : -step_ms;
	if (*debt_ms <= 0)
		*debt_ms = is_slowed;
	if (*debt_ms > LONG_GRACE_MS + SHORT_GRACE_MS)
		*debt_ms = LONG_GRACE_MS + SHORT_GRACE_MS;
}

static void take_fabric(struct gpu_memory *gpu, const struct gpu_state *state, int64_t now_ms)
{
	bool is_in = state->fabric_state == FABRIC_COMPLETED && !state->fabric_failed;
	bool is_trying = state->fabric_state >= FABRIC_IN_PROGRESS;
	bool is_unroutable = fabric_says(state, FABRIC_ROUTE_UNHEALTHY) ||
			     fabric_says(state, FABRIC_MISCONFIGURED);
	bool is_degraded = fabric_says(state, FABRIC_BANDWIDTH_DEGRADED) ||
			   fabric_says(state, FABRIC_ROUTE_RECOVERING);

	gpu->was_in_fabric |= is_in && !is_unroutable;
	track(&gpu->outside_ms,
	      !is_in && (is_trying ||
			 (gpu->was_in_fabric && state->fabric_state != FABRIC_UNSUPPORTED)),
	      now_ms);
	track(&gpu->unroutable_ms, is_unroutable, now_ms);
	track(&gpu->degraded_ms, is_degraded, now_ms);
}

void symptoms_take_gpu(struct symptoms *symptoms, uint32_t index, int32_t number,
		       const struct gpu_state *state, bool is_idle, int64_t now_ms)
{
	struct gpu_memory *gpu = &symptoms->gpus[index];
	int64_t step_ms = gpu->is_read ? now_ms - gpu->read_ms : 0;

	/* Another node's fault sets these on healthy GPUs too, and they end when those idle. */
	bool awaits_idle =
		state->recovery == RECOVERY_DRAIN_P2P || fabric_says(state, FABRIC_ACCESS_TIMEOUT);

	/* What happened while the node stood still is not known. */
	if (step_ms > SHORT_GRACE_MS)
		step_ms = 0;
	gpu->is_read = true;
	gpu->number = number;
	gpu->state = *state;
	gpu->read_ms = now_ms;
	track(&gpu->error_ms, state->answer == GPU_ERROR, now_ms);
	if (state->answer != GPU_ANSWERS)
		return;
	track(&gpu->stuck_ms, awaits_idle && is_idle, now_ms);
	take_fabric(gpu, state, now_ms);
	add_debt(&gpu->heat_debt_ms, is_hot(state->slowdowns), step_ms);
	add_debt(&gpu->brake_debt_ms, state->slowdowns & SLOWDOWN_POWER_BRAKE, step_ms);
}

static bool is_noisy(uint32_t code)
{
	return (code >> 8 & 0xf) * pow(10, -(double)(code & 0xff)) > MOST_BIT_ERROR_RATE;
}

static void take_link(struct link_memory *link, const struct link_reading *reading, int64_t now_ms)
{
	link->was_up |= reading->state == LINK_UP;
	track(&link->down_ms, link->was_up && reading->state == LINK_DOWN, now_ms);
	track(&link->noisy_ms, is_noisy(reading->bit_error_rate), now_ms);
	/* The counters of a link that is not up may read as zero, and then come back. */
	if (reading->state != LINK_UP) {
		link->recoveries.is_known = link->symbol_errors.is_known = false;
		return;
	}

	uint64_t recoveries = counter_rise(&link->recoveries, reading->recoveries);
	bool is_garbled = counter_rise(&link->symbol_errors, reading->symbol_errors) > 0;

	tally_add(&link->recovered, recoveries <= LONGEST_LEAP ? (uint32_t)recoveries : 0, HOUR_MS,
		  now_ms);
	tally_add(&link->garbled, is_garbled, HOUR_MS, now_ms);
}

void symptoms_take_details(struct symptoms *symptoms, uint32_t index,
			   const struct gpu_details *details, int64_t now_ms)
{
	struct gpu_memory *gpu = &symptoms->gpus[index];

	gpu->repair_pending = details->repair_pending;
	gpu->sram_worn = details->sram_worn;
	for (uint32_t l = 0; l < GPU_LINKS; l++)
		take_link(&gpu->links[l], &details->links[l], now_ms);
}

static void take_port(struct port_memory *port, const struct port_reading *reading, int64_t now_ms)
{
	bool has_flapped = !port->is_gone && port->last.is_up && !reading->is_up;

	if (port->is_gone)
		port->returned_ms = now_ms;
	/* The counter is for the flaps that come and go between two readings. */
	if (port->is_gone || !reading->is_up)
		port->downed.is_known = false;
	else if (reading->has_count)
		has_flapped = counter_rise(&port->downed, reading->times_downed) > 0;
	tally_add(&port->flaps, has_flapped, FLAP_GAP_MS, now_ms);
	port->is_gone = false;
	port->last = *reading;
	port->was_up |= reading->is_up;
	track(&port->down_ms, port->was_up && !reading->is_up, now_ms);
}

static const struct port_reading *find_port(const struct port_reading *ports, uint32_t count,
					    const char *name)
{
	for (uint32_t i = 0; i < count; i++) {
		if (strcmp(ports[i].name, name) == 0)
			return &ports[i];
	}
	return NULL;
}

static bool knows_port(const struct symptoms *symptoms, const char *name)
{
	for (uint32_t i = 0; i < symptoms->port_count; i++) {
		if (strcmp(symptoms->ports[i].last.name, name) == 0)
			return true;
	}
	return false;
}

void symptoms_take_ports(struct symptoms *symptoms, const struct port_reading *ports,
			 uint32_t count, int64_t now_ms)
{
	for (uint32_t i = 0; i < count && symptoms->port_count < MAX_PORTS; i++) {
		if (!knows_port(symptoms, ports[i].name))
			symptoms->ports[symptoms->port_count++] =
				(struct port_memory){.last = ports[i]};
	}
	for (struct port_memory *port = symptoms->ports;
	     port < symptoms->ports + symptoms->port_count; port++) {
		const struct port_reading *reading = find_port(ports, count, port->last.name);

		if (reading) {
			take_port(port, reading, now_ms);
		} else {
			port->is_gone = true;
			track(&port->down_ms, port->was_up, now_ms);
		}
	}
}

void symptoms_take_xid(struct symptoms *symptoms, const struct xid *xid, int64_t now_ms)
{
	for (struct gpu_memory *gpu = symptoms->gpus;
	     xid->link_note == LINK_NOTE_WEAK && gpu < symptoms->gpus + MAX_GPUS; gpu++) {
		/* One burst of errors logs a line for each link. */
		if (gpu->is_read && gpu->number == xid->gpu &&
		    (!gpu->weak_cable.count || now_ms - gpu->weak_cable.last_ms >= EVENT_MS))
			tally_add(&gpu->weak_cable, 1, HOUR_MS, now_ms);
	}
}

void symptoms_take_kernel_news(struct symptoms *symptoms, enum kernel_news news, int64_t now_ms)
{
	if (news == KERNEL_LINKS_UNTRAINED)
		symptoms->links_untrained = true;
	else if (news == KERNEL_MEMORY_UNCORRECTED)
		symptoms->memory_failed_ms = now_ms;
	else if (news == KERNEL_MEMORY_CORRECTED)
		tally_add(&symptoms->memory_corrected, 1, HOUR_MS, now_ms);
}

void symptoms_forget_gpus(struct symptoms *symptoms)
{
	memset(symptoms->gpus, 0, sizeof(symptoms->gpus));
}
