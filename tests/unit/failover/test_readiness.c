#include "common/failover/readiness.h"
#include "tests/unit/fixture.h"

/* Each case starts from a job that can restart now, and overrides some of its facts. */
#pragma GCC diagnostic ignored "-Woverride-init"
#define READY                                                                                      \
	.job_pending = true, .partition_up = true, .has_replacement = true, .time_left_s = 1,      \
	.launch_announced = true, .record_written = true, .now_s = 101, .revoked_s = 100
#define COMPLETING .job_completing = true, .has_completing_nodes = true
#define judge(...) readiness_judge(&(struct readiness_facts){READY, __VA_ARGS__})
#define expect_step(expected, ...) cr_expect_eq(judge(__VA_ARGS__).step, READINESS_##expected)

static const char *outcome(struct readiness next)
{
	return next.give_up ? next.give_up : "goes on";
}

#define expect_outcome(text, ...) cr_expect_str_eq(outcome(judge(__VA_ARGS__)), text)
#define NO_PLACE "no spare, free slice or reserve rack will take it"

Test(readiness, gives_up_with_a_reason)
{
	expect_outcome("it is no longer pending", .job_pending = false);
	expect_outcome("it is held", .job_held = true);
	expect_outcome("its partition is not up", .partition_up = false);
	expect_outcome("its time is up", .time_left_s = 0);
	expect_outcome("goes on", .age_ms = 299999);
	expect_outcome("its nodes did not finish the old run", .age_ms = 300000);
	expect_outcome("goes on", .refused_ms = 9999);
	expect_outcome(NO_PLACE, .refused_ms = 10000);
}

Test(readiness, does_nothing_else_once_it_gives_up)
{
	struct readiness next = judge(.job_held = true, .new_failure = true, .aborted = true,
				      .age_ms = 1000, .aborted_ms = 1000, COMPLETING);

	cr_expect(!next.replan && !next.skip_drained && next.step == READINESS_WAIT);
	expect_step(WAIT, .job_held = true);
}

Test(readiness, the_last_spare_has_a_minute_to_respond)
{
	expect_outcome("goes on", .refused_ms = 10000, .awaited = true, .awaited_ms = 59999);
	expect_outcome(NO_PLACE, .refused_ms = 10000, .awaited = true, .awaited_ms = 60000);
	expect_outcome(NO_PLACE, .refused_ms = 10000, .awaited = true, .has_replacement = false);
}

Test(readiness, replans_at_once_for_a_failure_and_twice_a_second_while_unsettled)
{
	cr_expect(judge(.new_failure = true).replan);
	cr_expect_not(judge(.planned_ms = 99999).replan);
	cr_expect_not(judge(.has_replacement = false, .planned_ms = 499).replan);
	cr_expect(judge(.has_replacement = false, .planned_ms = 500).replan);
	cr_expect_not(judge(.held_unavailable = true, .planned_ms = 499).replan);
	cr_expect(judge(.held_unavailable = true, .planned_ms = 500).replan);
}

Test(readiness, a_drained_node_gets_a_second_and_an_abort)
{
	cr_expect(judge(.aborted = true, .age_ms = 1000).skip_drained);
	cr_expect_not(judge(.aborted = true, .age_ms = 999).skip_drained);
	cr_expect_not(judge(.age_ms = 1000).skip_drained);
	cr_expect_not(judge(.aborted = true, .age_ms = 1000, .abort_in_flight = true).skip_drained);
}

Test(readiness, aborts_once_the_record_is_written_or_late)
{
	expect_step(ABORT, COMPLETING);
	expect_step(WAIT, COMPLETING, .record_written = false, .recorded_ms = 999);
	expect_step(ABORT, COMPLETING, .record_written = false, .recorded_ms = 1000);
	expect_step(WAIT, COMPLETING, .abort_in_flight = true);
	expect_step(WAIT, .job_completing = true);
}

Test(readiness, what_delays_a_restart_does_not_delay_an_abort)
{
	expect_step(ABORT, COMPLETING, .backing_off = true, .held_lent = true, .now_s = 100,
		    .held_unavailable = true);
}

Test(readiness, aborts_again_after_half_the_age_within_bounds)
{
	static const struct {
		int64_t age_ms, interval_ms;
	} cases[] = {{0, 300}, {601, 300}, {602, 301}, {9999, 4999}, {10000, 5000}, {99999, 5000}};

	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		expect_step(WAIT, COMPLETING, .aborted = true, .age_ms = cases[i].age_ms,
			    .aborted_ms = cases[i].interval_ms - 1);
		expect_step(ABORT, COMPLETING, .aborted = true, .age_ms = cases[i].age_ms,
			    .aborted_ms = cases[i].interval_ms);
	}
}

Test(readiness, restarts_only_on_clean_nodes)
{
	expect_step(RESTART, .aborted = true);
	expect_step(WAIT, .aborted = true, .abort_in_flight = true);
	expect_step(WAIT, .held_lent = true);
	expect_step(WAIT, .held_completing = true);
	expect_step(WAIT, .held_just_resumed = true);
	expect_step(WAIT, .held_unchecked = true);
	expect_step(WAIT, .backing_off = true);
}

Test(readiness, nodes_have_a_minute_to_register_with_a_new_controller)
{
	expect_step(AWAIT_RESPONSE, .held_unavailable = true, .held_unregistered = true,
		    .awaited = true, .awaited_ms = 59999);
	expect_step(RESTART, .held_unavailable = true, .held_unregistered = true, .awaited = true,
		    .awaited_ms = 60000);
}

Test(readiness, restarts_in_a_later_second_than_the_revoke)
{
	expect_step(WAIT, .now_s = 99);
	expect_step(WAIT, .now_s = 100);
	expect_step(RESTART, .now_s = 101);
}

Test(readiness, a_silent_node_gets_five_seconds_once_nothing_else_is_in_the_way)
{
	expect_step(WAIT, .held_unavailable = true, .held_lent = true);
	expect_step(WAIT, .held_unavailable = true, .backing_off = true);
	expect_step(AWAIT_RESPONSE, .held_unavailable = true, .launch_announced = false);
	expect_step(AWAIT_RESPONSE, .held_unavailable = true, .awaited = true, .awaited_ms = 4999);
	expect_step(RESTART, .held_unavailable = true, .awaited = true, .awaited_ms = 5000);
	expect_step(RESTART, .awaited = true, .awaited_ms = 1);
}

Test(readiness, the_launch_is_on_record_before_the_restart)
{
	expect_step(ANNOUNCE, .launch_announced = false);
	expect_step(ANNOUNCE, .launch_announced = false, .record_written = false);
	expect_step(WAIT, .record_written = false, .recorded_ms = 999);
	expect_step(RESTART, .record_written = false, .recorded_ms = 1000);
}
