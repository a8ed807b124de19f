/* Whether a job hangs, from its nodes' readings on. A history has two nodes of one GPU. */
#include "common/base/number.h"
#include "common/health/hang.h"
#include "tests/unit/fixture.h"
#include "tools/sim/random.h"

#define HISTORIES 1000

struct behaviour {
	struct gpu_load load;
	uint64_t bytes_a_second;
	uint64_t printed_a_second;
	bool is_shell, is_stopped, is_unheard;
};

static const struct behaviour works = {.load = {true, 100, 40, 0}};
static const struct behaviour spins = {.load = {true, 100, 0, 0}};
static const struct behaviour computes = {.load.is_known = true};

struct history {
	int64_t now_ms;
	struct gpu_trace gpus[2];
	struct job_trace jobs[2];
	struct process_reading readings[2];
	struct hang_watch watch;
	struct hang_look look;
};

static struct history begin(uint32_t timeout_s)
{
	return (struct history){.now_ms = 1000, .look = {.timeout_s = timeout_s, .is_batch = true}};
}

static void observe(struct history *history, int n, const struct behaviour *node)
{
	struct process_reading *reading = &history->readings[n];
	struct job_trace *trace = &history->jobs[n];
	static struct activity activity = {.job_count = 1};

	reading->bytes += node->bytes_a_second;
	reading->printed += node->printed_a_second;
	reading->has_program = !node->is_shell;
	reading->stopped = node->is_stopped;
	trace->activity.worked_gpus |=
		activity_take_load(&history->gpus[n], &node->load, history->now_ms);
	activity_take_processes(trace, reading, history->now_ms);
	activity.gpus[0] = (char)activity_of_gpu(&history->gpus[n], history->now_ms);
	activity.jobs[0] = trace->activity;
	if (node->is_unheard)
		history->look.view.is_unseen = true;
	else
		hang_add_node(&history->look.view, &activity, 0, 0, 1);
}

/* Returns the second in which the job is found to hang, or 0. */
static uint32_t play(struct history *history, uint32_t seconds, struct behaviour one,
		     struct behaviour other)
{
	for (uint32_t second = 1; second <= seconds; second++) {
		history->look.now_ms = history->now_ms += 1000;
		history->look.view = (struct job_view){0};
		observe(history, 0, &one);
		observe(history, 1, &other);
		if (hang_judge(&history->watch, &history->look))
			return second;
	}
	return 0;
}

static uint32_t hang_after_work(uint32_t work_s, struct behaviour one, struct behaviour other)
{
	struct history history = begin(HANG_TIMEOUT_AUTO);

	cr_assert_not(play(&history, work_s, works, works));
	return play(&history, 4000, one, other);
}

/* spank_nvl72(8) has these figures. */
Test(hang, auto_takes_a_first_long_pause_for_a_hang_after_this_long)
{
	cr_expect_eq(hang_after_work(0, computes, spins), 1802);
	cr_expect_eq(hang_after_work(1, computes, spins), 595);
	cr_expect_eq(hang_after_work(120, computes, spins), 328);
	cr_expect_eq(hang_after_work(300, computes, spins), 134);
	cr_expect_eq(hang_after_work(600, computes, spins), 30);
	cr_expect_eq(hang_after_work(3000, computes, spins), 30);
	cr_expect_eq(hang_after_work(3000, computes, computes), 600);
}

Test(hang, a_job_that_only_logs_hangs_once_its_gpus_have_worked)
{
	struct behaviour logs = spins;

	logs.printed_a_second = logs.bytes_a_second = 1000;
	cr_expect_eq(hang_after_work(600, logs, logs), 30);
	cr_expect_eq(hang_after_work(0, logs, logs), 0);
}

Test(hang, traffic_on_the_links_is_work)
{
	struct gpu_trace trace = {0};

	cr_expect_not(activity_take_load(&trace, &(struct gpu_load){true, 100, 0, 5000}, 1000));
	cr_expect_not(activity_take_load(&trace, &(struct gpu_load){true, 100, 0, 5001}, 2000));
	cr_expect(activity_take_load(&trace, &(struct gpu_load){true, 100, 0, 900000}, 3000));
}

Test(hang, auto_waits_three_times_as_long_after_each_hang_without_progress)
{
	struct history history = begin(HANG_TIMEOUT_AUTO);

	history.look.earlier_hangs = 2;
	play(&history, 600, works, works);
	cr_expect_eq(play(&history, 4000, computes, spins), 270);
}

struct healthy {
	struct history history;
	uint64_t random;
	uint32_t compile_s; /* the first, which is the longest that the job has shown */
};

static uint32_t up_to(struct healthy *job, uint32_t most)
{
	return 1 + (uint32_t)(random_unit(&job->random) * most);
}

static uint32_t dim_deeply(struct healthy *job)
{
	struct behaviour crawls = {.load = {true, 100, 1, 0}};
	uint32_t hung = 0;

	for (uint32_t steps = up_to(job, 30); steps && !hung; steps--)
		hung = play(&job->history, 1, crawls, crawls) +
		       play(&job->history, up_to(job, 20), spins, spins);
	return hung;
}

static void restart_srackd(struct healthy *job)
{
	struct history *history = &job->history;

	history->now_ms += 1000 * (int64_t)up_to(job, 3600);
	if (up_to(job, 2) == 1)
		history->watch =
			(struct hang_watch){.gpus_have_worked = true,
					    .longest_pause_ms = history->watch.longest_pause_ms};
}

static uint32_t play_episode(struct healthy *job, uint32_t kind)
{
	struct history *history = &job->history;
	struct behaviour one = computes;

	switch (kind) {
	case 1: /* one rank compiles again, or evaluates on its CPU */
		return play(history, up_to(job, max_u32(25, 2 * job->compile_s)), computes, spins);
	case 2: /* one evaluates on its GPU */
		return play(history, up_to(job, 900), works, spins);
	case 3: /* one saves slowly */
		one.bytes_a_second = 1000000 * (uint64_t)up_to(job, 50);
		return play(history, up_to(job, 900), one, spins);
	case 4: /* it is asked to save, and does so in a way that no counter shows */
		history->look.saving_since_ms = history->now_ms;
		return play(history, up_to(job, 300), computes, spins);
	case 5:
		one.is_stopped = history->look.is_halted = true;
		return play(history, up_to(job, 900), one, one);
	case 6:
		return dim_deeply(job);
	case 7:
		one.is_shell = true;
		return play(history, up_to(job, 900), one, one);
	case 8: /* the one rank that works is on a node that is not heard */
		one = works;
		one.is_unheard = true;
		return play(history, up_to(job, 900), one, spins);
	case 9: /* all prepare data on their CPUs */
		return play(history, up_to(job, 500), computes, computes);
	default:
		restart_srackd(job);
		return play(history, up_to(job, 25), computes, spins);
	}
}

Test(hang, no_healthy_history_is_taken_for_one)
{
	for (uint32_t seed = 1; seed <= HISTORIES; seed++) {
		struct healthy job = {begin(HANG_TIMEOUT_AUTO), seed, 0};
		struct history *history = &job.history;

		cr_assert_not(play(history, up_to(&job, 1700), computes, spins),
			      "seed %u, start-up", seed);
		play(history, up_to(&job, 10), works, works);
		/* Half of them have never paused by the time that 'auto' is at its least. */
		job.compile_s = seed % 2 ? up_to(&job, 540) : 0;
		cr_assert_not(play(history, job.compile_s, computes, spins), "seed %u, compiling",
			      seed);
		play(history, 600, works, works);
		for (int i = 0; i < 4; i++) {
			uint32_t kind = up_to(&job, 10);

			if (play_episode(&job, kind))
				cr_assert_fail("seed %u, episode %d, of kind %u", seed, i, kind);
			history->look.is_halted = false;
			history->look.saving_since_ms = 0;
			play(history, up_to(&job, 30), works, works);
		}
		cr_assert(play(history, 4000, computes, spins), "seed %u: a real hang is missed",
			  seed);
	}
}
