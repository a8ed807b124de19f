/* What a node remembers of its hardware's readings: which parts have worked, and since when each
 * has been wrong. */
#ifndef NVL72_HEALTH_SYMPTOMS_H
#define NVL72_HEALTH_SYMPTOMS_H

#include "common/health/kernel_line.h"
#include "common/health/readings.h"

/* For all parts to come up after a boot, or after a driver was loaded. */
#define BOOT_GRACE_MS 300000

/* For a part that has worked, and whose failure stops a job. */
#define SHORT_GRACE_MS 10000

/* For what only slows a job down. */
#define LONG_GRACE_MS 60000

/* Events closer than this are one; and for this long, one can have ended a program. */
#define EVENT_MS 2000

/* The longest gaps in a tally: of errors, and of a port's flaps. */
#define HOUR_MS 3600000
#define FLAP_GAP_MS 600000

/* Counts events, and forgets them when none has come for a while. */
struct tally {
	uint32_t count;
	int64_t last_ms;
};

/* A counter of the hardware, which may wrap or be reset. */
struct counter {
	bool is_known;
	uint64_t value;
};

/* All members named _ms say since when a symptom has lasted; 0 if it is absent. */
struct link_memory {
	bool was_up;
	int64_t down_ms, noisy_ms;
	struct counter recoveries, symbol_errors;
	struct tally recovered, garbled;
};

struct gpu_memory {
	int32_t number; /* as the node's messages name it */
	bool is_read;
	struct gpu_state state;
	int64_t read_ms;
	bool repair_pending, sram_worn;
	bool was_in_fabric;
	int64_t error_ms, stuck_ms, outside_ms, unroutable_ms, degraded_ms;
	int64_t heat_debt_ms; /* the time slowed down, less the time since that was not */
	int64_t brake_debt_ms;
	struct tally weak_cable;
	struct link_memory links[GPU_LINKS];
};

struct port_memory {
	struct port_reading last;
	bool was_up;
	bool is_gone;
	int64_t down_ms;
	int64_t returned_ms; /* when it last came back into sysfs, as after a reload */
	struct counter downed;
	struct tally flaps;
};

/* It starts zeroed. Times are on a monotonic clock, and above 0. */
struct symptoms {
	struct gpu_memory gpus[MAX_GPUS];
	struct port_memory ports[MAX_PORTS];
	uint32_t port_count;
	bool nvml_has_hung;
	bool links_untrained;
	int64_t memory_failed_ms;
	struct tally memory_corrected;
};

/* `index` counts the node's GPUs from 0. `is_idle` says that the node runs no step. */
void symptoms_take_gpu(struct symptoms *symptoms, uint32_t index, int32_t number,
		       const struct gpu_state *state, bool is_idle, int64_t now_ms);
void symptoms_take_details(struct symptoms *symptoms, uint32_t index,
			   const struct gpu_details *details, int64_t now_ms);

/* All of the node's ports. */
void symptoms_take_ports(struct symptoms *symptoms, const struct port_reading *ports,
			 uint32_t count, int64_t now_ms);

void symptoms_take_xid(struct symptoms *symptoms, const struct xid *xid, int64_t now_ms);
void symptoms_take_kernel_news(struct symptoms *symptoms, enum kernel_news news, int64_t now_ms);

/* NVML has been closed, so the GPUs may be reset or their driver reloaded. */
void symptoms_forget_gpus(struct symptoms *symptoms);

#endif
