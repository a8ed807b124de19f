/* The link to srackd: greetings, frames, and what the messages carry. */
#include "common/link/link.h"

#include <munge.h>

#include "common/checkpoint/checkpoint.h"
#include "common/health/health.h"
#include "common/health/inventory.h"
#include "common/power/lease.h"
#include "tests/fuzz/fuzz.h"

/* In place of munged, which would refuse every input: the credential's payload is the input. */
static struct {
	const uint8_t *bytes;
	size_t size;
} payload;

munge_err_t munge_decode(const char *cred, munge_ctx_t ctx, void **buf, int *len, uid_t *uid,
			 gid_t *gid)
{
	(void)ctx;
	if (!*cred)
		return EMUNGE_BAD_CRED;
	*buf = fuzz_text(payload.bytes, payload.size);
	*len = (int)payload.size;
	*uid = payload.bytes[payload.size - 1] & 1;
	if (gid)
		*gid = 0;
	return EMUNGE_SUCCESS;
}

munge_err_t munge_encode(char **cred, munge_ctx_t ctx, const void *buf, int len)
{
	(void)ctx;
	(void)buf;
	(void)len;
	*cred = alloc_string("MUNGE:");
	return EMUNGE_SUCCESS;
}

static void read_greeting(const uint8_t *bytes, size_t size)
{
	struct link_site site = {0};
	struct frame answer = {0};
	struct diag diag = {0};
	struct link link = {0};

	payload.bytes = bytes;
	payload.size = size;
	require(link_finish(&link, &site, bytes, size, &diag) || diag.error[0]);
	require(link_accept(&link, &site, bytes, size, &answer, &diag) || diag.error[0]);
	free(answer.bytes);
}

static void read_power(json_object *message)
{
	struct claim claim = {.job_id = 1, .gpus = 0xf, .nodes = 2};
	struct power_report report;
	struct lease lease;

	if (power_report_read(message, &report))
		require(report.gpu_count <= POWER_MAX_GPUS && report.gpus[0].draw_w <= 100000);
	if (!lease_read(message, &lease))
		return;

	uint32_t cap_w = lease_cap_w(&lease, 0, 0, 200, &claim);
	uint32_t limit_mw =
		gpu_limit_wanted_mw(&(struct gpu_limit){1200000, 1200000}, cap_w, 200000);

	require(limit_mw >= 200000 && limit_mw <= 1200000);
}

static void read_message(json_object *message)
{
	bool ok = true;
	struct inventory peer = {4, 4, 4, 2, "a/1", "580", "97", 4, false},
			 inventory = inventory_read(message, &ok);
	struct checkpoint_options options = checkpoint_options_read(message, &ok);
	struct diag diag = {0};

	for (enum part part = 0; part < PARTS; part++)
		require(inventory_matches(&inventory, &peer, part, &diag) || diag.error[0]);
	require(health_read(message, &ok).verdict <= VERDICT_FAULT);
	require(options.after_saving <= AFTER_SAVING_EXITS);
	checkpoint_interval_s(&options, &(struct checkpoint_history){.gpus = 8});
	checkpoint_before_limit(&options, 1000, 5000);
	read_power(message);
}

static void send_and_receive(json_object *message)
{
	struct frame frame = link_seal(&(struct link){0}, message);

	if (!frame.bytes)
		return;
	require(link_frame_size(frame.bytes) == frame.size - LINK_HEADER_BYTES);
	json_object_put(link_open(&(struct link){0}, frame.bytes + LINK_HEADER_BYTES,
				  frame.size - LINK_HEADER_BYTES));
	free(frame.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	json_object *message = message_parse((const char *)bytes, size);

	require(sodium_init() >= 0);
	read_greeting(bytes, size);
	require(!link_open(&(struct link){0}, bytes, size));
	if (message) {
		read_message(message);
		send_and_receive(message);
	}
	json_object_put(message);
	return 0;
}
