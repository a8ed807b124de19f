/* What a node reads of its GPUs and network ports. Whatever a driver does not give is zero. */
#ifndef NVL72_HEALTH_READINGS_H
#define NVL72_HEALTH_READINGS_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_GPUS 32
#define MAX_PORTS 64

/* A GPU's links to the rack's switches, and then those to its CPU. */
#define GPU_NVLINKS 18
#define GPU_CPU_LINKS 10
#define GPU_LINKS (GPU_NVLINKS + GPU_CPU_LINKS)

#define VERSION_SIZE 32

enum gpu_answer {
	GPU_ANSWERS,
	GPU_LOST,
	GPU_NEEDS_RESET,
	GPU_ERROR,
	GPU_NO_DRIVER, /* it has been unloaded or replaced */
};

/* As NVML numbers them. */
enum fabric_state {
	FABRIC_UNSUPPORTED,
	FABRIC_NOT_STARTED,
	FABRIC_IN_PROGRESS,
	FABRIC_COMPLETED,
};

/* NVML's reasons for a lower clock. */
enum slowdown {
	SLOWDOWN_IDLE = 0x1,
	SLOWDOWN_POWER_CAP = 0x4,
	SLOWDOWN_HARDWARE = 0x8,
	SLOWDOWN_DRIVER_HEAT = 0x20,
	SLOWDOWN_HEAT = 0x40,
	SLOWDOWN_POWER_BRAKE = 0x80,
};

/* Where each part of NVML's mask of the fabric's health begins. */
enum fabric_health {
	FABRIC_BANDWIDTH_DEGRADED = 0,
	FABRIC_ROUTE_RECOVERING = 2,
	FABRIC_ROUTE_UNHEALTHY = 4,
	FABRIC_ACCESS_TIMEOUT = 6,
	FABRIC_MISCONFIGURED = 8,
};

/* What a GPU is doing. */
struct gpu_load {
	bool is_known;
	uint32_t kernel_percent; /* of the last moment, in which a kernel ran */
	uint32_t memory_percent; /* and in which its memory was read or written */
	uint64_t sent_kib;	 /* over its NVLinks, in all */
};

/* What is read every second. */
struct gpu_state {
	enum gpu_answer answer;
	uint32_t recovery;
	bool remap_pending;
	bool remap_failed;
	uint64_t slowdowns;
	enum fabric_state fabric_state;
	bool fabric_failed; /* it has completed, with an error */
	uint32_t fabric_health;
	uint8_t fabric_uuid[16];
	uint32_t clique;
	struct gpu_load load;
};

enum link_state {
	LINK_UNREAD,
	LINK_DOWN,
	LINK_UP, /* or asleep */
};

struct link_reading {
	enum link_state state;
	uint64_t recoveries;
	uint64_t symbol_errors;	 /* bit errors that could not be corrected */
	uint32_t bit_error_rate; /* NVML's code: a mantissa, and a negative power of ten */
};

/* What is read less often, since it takes the driver longer. */
struct gpu_details {
	bool repair_pending;
	bool sram_worn;
	struct link_reading links[GPU_LINKS];
};

struct port_reading {
	char name[48]; /* "mlx5_0/1" */
	bool is_up;
	bool has_count; /* it is read less often */
	uint64_t times_downed;
};

#endif
