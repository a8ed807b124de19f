/* When a node pauses its steps, and which it kills. */
#include "common/health/cut_off.h"
#include "tests/unit/fixture.h"

static const struct cut_off_facts lost = {
	.dead_after_ms = 10000,
	.srackd_expected = true,
	.has_steps = true,
	.peer_count = 17,
	.silent_ms = 10000,
	.failed_tries = 6,
};

Test(cut_off, a_node_that_reaches_nobody_pauses_at_dead_after)
{
	for (int64_t seconds = 2; seconds <= 120; seconds++) {
		struct cut_off_facts facts = lost;
		enum cut_off_step step;

		facts.dead_after_ms = seconds * 1000;
		facts.silent_ms = facts.failed_tries = 0;
		while ((step = cut_off_next_step(&facts)) != CUT_OFF_PAUSE) {
			facts.silent_ms += step == CUT_OFF_TRY ? cut_off_try_ms(&facts) : 250;
			facts.failed_tries += step == CUT_OFF_TRY;
			cr_assert_leq(facts.silent_ms, facts.dead_after_ms);
		}
		cr_assert_eq(facts.silent_ms, facts.dead_after_ms);
	}
}

Test(cut_off, a_node_that_stood_still_tries_twice_and_in_full_first)
{
	struct cut_off_facts facts = lost;

	facts.silent_ms = 600000;
	for (facts.failed_tries = 0; facts.failed_tries < 2; facts.failed_tries++) {
		cr_assert_eq(cut_off_next_step(&facts), CUT_OFF_TRY);
		cr_assert_eq(cut_off_try_ms(&facts), 1000);
	}
	cr_assert_eq(cut_off_next_step(&facts), CUT_OFF_PAUSE);
}

Test(cut_off, a_node_that_hears_from_srackd_calls_nobody)
{
	struct cut_off_facts facts = lost;

	facts.silent_ms = 3000;
	facts.failed_tries = 0;
	cr_assert_eq(cut_off_next_step(&facts), CUT_OFF_REST);
}

Test(cut_off, no_pause_unasked_or_without_srackd_steps_or_peers)
{
	struct cut_off_facts facts[] = {lost, lost, lost, lost};

	facts[0].dead_after_ms = 0;
	facts[1].srackd_expected = false;
	facts[2].has_steps = false;
	facts[3].peer_count = 0;
	for (size_t i = 0; i < ARRAY_COUNT(facts); i++)
		cr_assert_eq(cut_off_next_step(&facts[i]), CUT_OFF_REST, "case %zu", i);
}

#define is_leftover(...) cut_off_is_leftover(&(struct leftover_facts){__VA_ARGS__})

Test(cut_off, steps_live_only_while_their_job_runs_on_the_node)
{
	cr_assert_not(is_leftover(.running = true, .has_node = true, .paused = true));
	cr_assert(is_leftover(.running = true));
	cr_assert(is_leftover(.has_node = true));
	cr_assert(is_leftover(.completing = true));
}

Test(cut_off, steps_that_slurm_is_ending_keep_their_grace_unless_paused)
{
	cr_assert_not(is_leftover(.completing = true, .has_node = true));
	cr_assert(is_leftover(.completing = true, .has_node = true, .paused = true));
}
