/*
 * What is stored and read again: the failover record and mark, the journal's events, the power
 * overrides, and a node's claims and saved limits.
 */
#include <math.h>

#include "common/checkpoint/ledger.h"
#include "common/failover/mark.h"
#include "common/failover/record.h"
#include "common/health/advice.h"
#include "common/power/node_files.h"
#include "common/power/overrides.h"
#include "tests/fuzz/fuzz.h"

#define NOW_MS INT64_C(1800000000000)

static void read_records(const char *text)
{
	struct diag diag = {0};
	uint32_t count = 0;
	struct failover_record *records = records_decode(text, &count, &diag);

	require(records || diag.error[0]);
	for (uint32_t i = 0; records && i < count; i++) {
		const struct failover_record *record = &records[i];

		free(records_encode(&record, 1));
		record_clear(&records[i]);
	}
	free(records);
}

static void read_mark(const char *text)
{
	struct mark mark, again;

	if (!mark_decode(text, &mark))
		return;

	char *written = mark_encode(&mark);

	require(mark_decode(written, &again) && again.job_id == mark.job_id);
	free(written);
	mark_clear(&again);
	mark_clear(&mark);
}

static void read_journal(const char *text)
{
	char *lines = alloc_string(text), *rest = lines;
	struct ledger ledger = {0};

	while (rest) {
		json_object *event = json_tokener_parse(strsep(&rest, "\n"));

		if (event)
			ledger_apply(&ledger, event);
		json_object_put(event);
	}

	struct account account = ledger_cluster_account(&ledger, NOW_MS);
	double goodput = account_goodput(&account);

	require((isnan(goodput) && account.unknown > 0) || (goodput >= 0 && goodput <= 1));
	ledger_clear(&ledger);
	free(lines);
}

static void read_overrides(const char *text)
{
	struct overrides overrides = {0};
	struct diag diag = {0};

	require(overrides_decode(text, NOWHERE, &overrides, &diag) || diag.error[0]);
	free(overrides_encode(&overrides));
	overrides_clear(&overrides);
}

static void read_node_files(const char *text)
{
	struct saved_limits saved;
	struct claim claim;

	if (claim_decode(text, 7, 60000, &claim))
		lease_cap_w(&(struct lease){.ramp_w = 500000}, 0, 0, 200, &claim);
	if (saved_limits_decode(text, "boot", &saved) != SAVED_THIS_BOOT)
		require(!saved.site_mw[0]);
}

static void read_advice(const char *text)
{
	struct advice advice;

	if (advice_decode(text, &advice))
		free(advice_encode(&advice));
	advice_clear(&advice);
}

static void read_fault_record(const char *text)
{
	const struct strike_policy policy = {DEFAULT_STRIKES, DEFAULT_STRIKE_DAYS};
	json_object *object = json_tokener_parse(text);
	struct fault_record record = {0};

	fault_record_read(object, &record, &(bool){true});
	fault_record_prune(&record, policy, NOW_MS);
	require(record.count <= RECORD_MOST_ENTRIES &&
		fault_record_wariness(&record, policy, NOW_MS) <= WARINESS_MOST);
	fault_record_clear(&record);
	json_object_put(object);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	char *text = fuzz_text(bytes, size);

	read_records(text);
	read_mark(text);
	read_journal(text);
	read_overrides(text);
	read_node_files(text);
	read_advice(text);
	read_fault_record(text);
	free(text);
	return 0;
}
