#include "common/failover/failover.h"
#include "common/failover/record.h"
#include "tests/unit/fixture.h"

#define LOST .requeued = true, .lost_node = true
#define begins(...) failover_should_begin(&(struct ending){__VA_ARGS__})

Test(failover, begins_only_for_a_requeue_that_lost_a_node)
{
	cr_expect(begins(LOST, .time_left_s = 30));
	cr_expect(begins(.requeued = true, .launch_expired = true, .time_left_s = 99));
	cr_expect_not(begins(LOST, .time_left_s = 29));
	cr_expect_not(begins(.requeued = true, .time_left_s = 99));
	cr_expect_not(begins(.lost_node = true, .time_left_s = 99));
	cr_expect_not(begins(LOST, .time_left_s = 99, .preempted = true));
	cr_expect_not(begins(LOST, .time_left_s = 99, .suspended = true));
	cr_expect_not(begins(LOST, .time_left_s = 99, .coupled = true));
	cr_expect_not(begins(LOST, .time_left_s = 99, .outside_racks = true));
	cr_expect_not(begins(LOST, .time_left_s = 99, .lost_required = true));
}

#define LIVE .job_pending = true, .partition_up = true, .time_left_s = 1
#define step(...) failover_next_step(&(struct hold_facts){__VA_ARGS__}, &why)

Test(failover, a_hold_is_bounded)
{
	const char *why = NULL;

	cr_expect_eq(step(LIVE), HOLD_WAIT);
	cr_expect_eq(step(LIVE, .nodes_clean = true), HOLD_RESTART);
	cr_expect_eq(step(LIVE, .nodes_clean = true, .job_held = true), HOLD_LET_GO);
	cr_expect_eq(step(LIVE, .held_ms = FAILOVER_MAX_HOLD_MS), HOLD_LET_GO);
	cr_expect_eq(step(LIVE, .no_replacement_ms = FAILOVER_NO_PLACE_MS), HOLD_LET_GO);
	assert_contains(why, "no spare");
}

Test(failover, replay_follows_what_slurm_had_saved)
{
	cr_expect_eq(failover_replay_step(SAVED_RUNNING, 0, 1, false), REPLAY_REQUEUE);
	cr_expect_eq(failover_replay_step(SAVED_RUNNING, 0, 1, true), REPLAY_REQUEUE);
	cr_expect_eq(failover_replay_step(SAVED_RUNNING, 1, 1, true), REPLAY_WATCH);
	cr_expect_eq(failover_replay_step(SAVED_PENDING, 1, 1, false), REPLAY_RESUME);
	cr_expect_eq(failover_replay_step(SAVED_PENDING, 1, 1, true), REPLAY_RESUME);
	cr_expect_eq(failover_replay_step(SAVED_PENDING, 2, 1, true), REPLAY_DROP);
	cr_expect_eq(failover_replay_step(SAVED_GONE, 0, 1, false), REPLAY_DROP);
}

/* Every later release has to read this text. */
static const char version_1[] =
	"{\"version\":1,\"failovers\":[{\"job_id\":12,\"run\":3,\"count\":2,\"fault_ms\":"
	"1700000000123,"
	"\"end_time\":1700003600,\"time_limit_min\":60,\"next_step_id\":4,\"launched\":true,"
	"\"partition\":\"train\",\"previous_nodes\":\"n[1-16]\",\"new_nodes\":\"n[2-17]\","
	"\"failed\":"
	"[{\"name\":\"n1\",\"outage\":\"down\",\"reason\":\"a "
	"\\\"b\\\"\\n\",\"since_ms\":1700000000124}]}]}";

static void free_records(struct failover_record *records, uint32_t count)
{
	for (uint32_t i = 0; records && i < count; i++)
		record_clear(&records[i]);
	free(records);
}

Test(record, version_1_opens_whole)
{
	struct diag diag = {0};
	uint32_t count = 0;
	struct failover_record *records = records_decode(version_1, &count, &diag);

	cr_assert(records && count == 1, "%s", diag.error);
	cr_assert(records->job_id == 12 && records->launched && records->end_time == 1700003600);
	cr_assert_eq(records->failed[0].outage, OUTAGE_DOWN);
	cr_assert_str_eq(records->failed[0].reason, "a \"b\"\n");

	char *text = records_encode((const struct failover_record *[]){records}, 1);

	cr_assert_str_eq(text, version_1);
	free(text);
	free_records(records, count);
}

Test(record, every_truncation_is_noticed)
{
	for (size_t size = 0; size < strlen(version_1); size++) {
		struct diag diag = {0};
		uint32_t count = 0;
		char *text = strndup(version_1, size);

		cr_assert_null(records_decode(text, &count, &diag), "%zu bytes passed", size);
		cr_assert_str_not_empty(diag.error);
		free(text);
	}
}

Test(record, a_changed_byte_gives_records_or_a_cause)
{
	uint64_t seed = 3;

	for (int round = 0; round < 3000; round++) {
		char *text = strdup(version_1);
		struct diag diag = {0};
		uint32_t count = 0;

		text[random_below(&seed, strlen(text))] = (char)random_below(&seed, 256);

		struct failover_record *records = records_decode(text, &count, &diag);

		cr_assert_neq(records != NULL, diag.error[0] != '\0');
		free_records(records, count);
		free(text);
	}
}

Test(record, a_later_version_is_named)
{
	struct diag diag = {0};
	uint32_t count = 0;

	cr_assert_null(records_decode("{\"version\":2}", &count, &diag));
	assert_contains(diag.error, "version 2");
}
