#include "common/health/diagnosis.h"

/* For a NIC's driver to be loaded again. */
#define RELOAD_GRACE_MS 120000

#define MOST_LINK_EVENTS 2
#define MOST_FLAPS 2
#define MOST_CORRECTED 19

static bool tally_exceeds(const struct tally *tally, uint32_t most, int64_t gap_ms, int64_t now_ms)
{
	return tally->count > most && now_ms - tally->last_ms <= gap_ms;
}

static struct finding retiring(enum cause_kind cause, bool is_due)
{
	return (struct finding){cause, is_due ? VERDICT_RETIRE : VERDICT_NONE, false};
}

static struct finding breaking(enum cause_kind cause, bool is_due)
{
	return (struct finding){cause, is_due ? VERDICT_FAULT : VERDICT_NONE, true};
}

static void judge_recovery(const struct gpu_memory *gpu, struct health *health, int64_t now_ms)
{
	enum xid_class class = recovery_classify(gpu->state.recovery);
	const char *words = recovery_describe(gpu->state.recovery);

	if (class == XID_FATAL)
		health_note(health, breaking(CAUSE_GPU, true), "GPU %d %s", gpu->number, words);
	else if (class == XID_DEGRADED || class == XID_UNKNOWN)
		health_note(health, retiring(CAUSE_GPU, class == XID_DEGRADED), "GPU %d %s",
			    gpu->number, words);
	if (gpu->stuck_ms)
		health_note(health, retiring(CAUSE_FABRIC, now_ms - gpu->stuck_ms >= LONG_GRACE_MS),
			    "GPU %d is idle, and has not recovered from an NVLink error",
			    gpu->number);
}

static void judge_gpu_memory(const struct gpu_memory *gpu, struct health *health)
{
	const char *words = NULL;

	if (gpu->state.remap_failed)
		words = "failed to remap a memory row";
	else if (gpu->state.remap_pending)
		words = "has a memory row to remap";
	else if (gpu->repair_pending)
		words = "has a repair pending";
	else if (gpu->sram_worn)
		words = "has had too many SRAM errors";
	if (words)
		health_note(health, retiring(CAUSE_GPU_MEMORY, true), "GPU %d %s", gpu->number,
			    words);
}

static void judge_fabric(const struct gpu_memory *gpu, struct health *health, int64_t now_ms)
{
	int64_t short_ms = gpu->was_in_fabric ? SHORT_GRACE_MS : BOOT_GRACE_MS;
	int64_t long_ms = gpu->was_in_fabric ? LONG_GRACE_MS : BOOT_GRACE_MS;

	if (gpu->outside_ms && gpu->was_in_fabric)
		health_note(health, breaking(CAUSE_FABRIC, now_ms - gpu->outside_ms >= short_ms),
			    "GPU %d has left its NVLink domain", gpu->number);
	else if (gpu->outside_ms)
		health_note(health, retiring(CAUSE_FABRIC, false),
			    "GPU %d has not joined an NVLink domain", gpu->number);
	if (gpu->unroutable_ms)
		health_note(health, breaking(CAUSE_FABRIC, now_ms - gpu->unroutable_ms >= short_ms),
			    "GPU %d has an unhealthy NVLink route or configuration", gpu->number);
	if (gpu->degraded_ms)
		health_note(health, retiring(CAUSE_FABRIC, now_ms - gpu->degraded_ms >= long_ms),
			    "GPU %d has a degraded NVLink route", gpu->number);
}

static void judge_link(const struct gpu_memory *gpu, uint32_t l, struct health *health,
		       int64_t now_ms)
{
	const struct link_memory *link = &gpu->links[l];
	const char *words = NULL;
	bool is_due = true;

	if (tally_exceeds(&link->recovered, MOST_LINK_EVENTS, HOUR_MS, now_ms)) {
		words = "keeps needing to recover";
	} else if (tally_exceeds(&link->garbled, MOST_LINK_EVENTS, HOUR_MS, now_ms) ||
		   (link->noisy_ms && now_ms - link->noisy_ms >= BOOT_GRACE_MS)) {
		words = "has too many bit errors";
	} else if (link->down_ms) {
		words = "is down";
		is_due = now_ms - link->down_ms >= LONG_GRACE_MS;
	}
	if (words && l < GPU_NVLINKS)
		health_note(health, retiring(CAUSE_NVLINK, is_due), "NVLink %u of GPU %d %s", l,
			    gpu->number, words);
	else if (words)
		health_note(health, retiring(CAUSE_NVLINK, is_due),
			    "link %u from GPU %d to its CPU %s", l - GPU_NVLINKS, gpu->number,
			    words);
}

static void judge_gpu(const struct gpu_memory *gpu, struct health *health, int64_t now_ms)
{
	if (gpu->state.answer == GPU_LOST)
		health_note(health, breaking(CAUSE_GPU, true), "GPU %d is lost", gpu->number);
	else if (gpu->state.answer == GPU_NEEDS_RESET)
		health_note(health, breaking(CAUSE_GPU, true), "GPU %d needs a reset", gpu->number);
	else if (gpu->error_ms)
		health_note(health, breaking(CAUSE_GPU, now_ms - gpu->error_ms >= SHORT_GRACE_MS),
			    "GPU %d answers only with errors", gpu->number);
	judge_gpu_memory(gpu, health);
	judge_recovery(gpu, health, now_ms);
	judge_fabric(gpu, health, now_ms);
	for (uint32_t l = 0; l < GPU_LINKS; l++)
		judge_link(gpu, l, health, now_ms);
	if (tally_exceeds(&gpu->weak_cable, MOST_LINK_EVENTS, HOUR_MS, now_ms))
		health_note(health, retiring(CAUSE_NVLINK, true),
			    "GPU %d keeps warning of a weak NVLink cable", gpu->number);
	if (gpu->heat_debt_ms)
		health_note(health, retiring(CAUSE_HEAT, gpu->heat_debt_ms >= LONG_GRACE_MS),
			    "GPU %d is slowed down by heat", gpu->number);
	if (gpu->brake_debt_ms)
		health_note(health,
			    retiring(CAUSE_POWER_BRAKE, gpu->brake_debt_ms >= LONG_GRACE_MS),
			    "GPU %d is slowed down by the power brake", gpu->number);
}

static void judge_port(const struct port_memory *port, struct health *health, int64_t now_ms)
{
	bool is_reloading = port->is_gone || port->returned_ms >= port->down_ms;
	int64_t grace_ms = is_reloading ? RELOAD_GRACE_MS : SHORT_GRACE_MS;
	bool has_just_flapped = tally_exceeds(&port->flaps, 0, EVENT_MS, now_ms);

	if (port->down_ms)
		health_note(health, breaking(CAUSE_NIC, now_ms - port->down_ms >= grace_ms),
			    "network port %s is %s", port->last.name,
			    port->is_gone ? "gone" : "down");
	else if (has_just_flapped)
		health_note(health, breaking(CAUSE_NIC, false), "network port %s has been down",
			    port->last.name);
	if (tally_exceeds(&port->flaps, MOST_FLAPS, FLAP_GAP_MS, now_ms))
		health_note(health, retiring(CAUSE_NIC, true), "network port %s keeps going down",
			    port->last.name);
}

struct health diagnose(const struct symptoms *symptoms, int64_t now_ms)
{
	struct health health = {0};

	for (const struct gpu_memory *gpu = symptoms->gpus; gpu < symptoms->gpus + MAX_GPUS;
	     gpu++) {
		if (gpu->is_read)
			judge_gpu(gpu, &health, now_ms);
	}
	for (uint32_t i = 0; i < symptoms->port_count; i++)
		judge_port(&symptoms->ports[i], &health, now_ms);
	if (symptoms->nvml_has_hung)
		health_note(&health, breaking(CAUSE_NVML, true),
			    "the GPUs' driver does not answer");
	if (symptoms->links_untrained)
		health_note(&health, breaking(CAUSE_NVLINK, true),
			    "the GPUs' driver cannot bring up their NVLinks");
	if (symptoms->memory_failed_ms)
		health_note(&health,
			    (struct finding){CAUSE_CPU_MEMORY, VERDICT_RETIRE,
					     now_ms - symptoms->memory_failed_ms < EVENT_MS},
			    "the CPU's memory has had an uncorrected error");
	if (tally_exceeds(&symptoms->memory_corrected, MOST_CORRECTED, HOUR_MS, now_ms))
		health_note(&health, retiring(CAUSE_CPU_MEMORY, true),
			    "the CPU's memory keeps having errors");
	return health;
}
