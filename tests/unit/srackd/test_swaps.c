/* Moving a job off a retired node. */
#include <signal.h>

#include "tests/unit/srackd/site.h"

#define SAVER ((struct site_job){.options.signal = SIGUSR1})

TestSuite(swaps, .fini = site_stop);

Test(swaps, a_job_saves_and_then_moves)
{
	site_start(1, "");

	struct site_job *job = submit("n[1-4]", SAVER);

	host_set_health(host(2), VERDICT_RETIRE, "GPU 3 has a memory row to remap");
	pass_seconds(10);
	assert_log("retire: n2 drained: GPU 3 has a memory row to remap\n"
		   "checkpoint_request: job 1 is asked for a checkpoint: swap\n"
		   "checkpoint: job 1 has saved a checkpoint\n"
		   "run_end: job 1, run 0, ended: swap; n2: GPU 3 has a memory row to remap\n"
		   "run_start: job 1, run 1, started on n[1,3-5]\n");
	assert_text(job->resumed_from, "/saved/1");
}

Test(swaps, a_job_without_options_moves_at_once)
{
	site_start(1, "");

	struct site_job *job = submit("n[1-4]", (struct site_job){0});

	retire("n2");
	within_seconds(2, runs(job, 1));
}

Test(swaps, a_save_that_hangs_ends_at_the_timeout_and_the_checkpoint_before_stands)
{
	site_start(1, "");

	struct site_job *job =
		submit("n[1-4]", (struct site_job){.options.signal = SIGUSR1, .program = HANGS});

	step_confirm(job, "/earlier");
	retire("n2");
	pass_seconds(299);
	assert_text(cell(ask("{'type':'jobs'}"), 0, "state"), "saving");
	pass_seconds(5);
	cr_assert(runs(job, 1));
	assert_text(job->resumed_from, "/earlier");
	cr_assert(has_logged("checkpoint_failed: job 1 has no new checkpoint: it confirmed none "
			     "before its timeout; the one before stands\n"));
}

Test(swaps, a_program_that_saves_and_exits_is_restarted)
{
	site_start(1, "");

	struct site_job *job =
		submit("n[1-4]", (struct site_job){.options = {.signal = SIGTERM,
							       .after_saving = AFTER_SAVING_EXITS},
						   .program = SAVES_AND_EXITS});

	retire("n2");
	within_seconds(5, runs(job, 1));
	cr_assert(has_logged("checkpoint: job 1 has saved a checkpoint\n"));
}

Test(swaps, a_program_that_requeues_itself_has_saved)
{
	site_start(1, "");

	struct site_job *job = submit(
		"n[1-4]", (struct site_job){.options = {.signal = SIGUSR2,
							.after_saving = AFTER_SAVING_REQUEUES},
					    .program = SAVES_AND_REQUEUES});

	retire("n2");
	pass_seconds(10);
	cr_assert(runs(job, 1));
	cr_assert(has_logged(
		"checkpoint: job 1 has saved a checkpoint\nrun_end: job 1, run 0, ended: swap; "));
}

Test(swaps, without_a_spare_the_job_stays_until_there_is_one)
{
	site_start(1, "");

	struct site_job *job = submit("n[1-4]", SAVER);

	slurm_set_node(host(5), NODE_STATE_DRAIN, "cable");
	slurm_set_node(host(6), NODE_STATE_DRAIN, "cable");
	retire("n2");
	pass_seconds(600);
	assert_log("retire: n2 drained: fan\nswap_deferred: job 1 stays on n2 until a spare is "
		   "free\n");
	assert_text(cell(ask("{'type':'jobs'}"), 0, "state"), "awaiting-swap");
	slurm_set_node(host(6), NODE_RESUME, NULL);
	within_seconds(10, runs(job, 1));
}

Test(swaps, room_in_another_rack_will_do)
{
	site_start(2, "");

	struct site_job *job = submit("n[1-4]", SAVER);

	retire("n[2,5-6]");
	within_seconds(10, runs(job, 1));
	assert_text(nodes_of(job), "n[7-10]");
}

Test(swaps, one_spare_is_promised_to_one_swap)
{
	site_start(1, "");

	struct site_job *first = submit("n[1-2]", SAVER), *second = submit("n[3-4]", SAVER);

	slurm_set_node(host(6), NODE_STATE_DRAIN, "cable");
	retire("n[2,4]");
	pass_seconds(60);
	cr_assert(runs(first, 1));
	cr_assert(runs(second, 0), "the second job was stopped, with nowhere to go");
	cr_assert_eq(second->times_asked, 0);
	slurm_set_node(host(6), NODE_RESUME, NULL);
	within_seconds(10, runs(second, 1));
}

Test(swaps, two_spares_serve_two_swaps_at_once)
{
	site_start(1, "");

	struct site_job *first = submit("n[1-2]", SAVER), *second = submit("n[3-4]", SAVER);

	retire("n[2,4]");
	within_seconds(4, runs(first, 1) && runs(second, 1));
}

Test(swaps, a_spare_outside_the_jobs_partition_does_not_count)
{
	site_start(2, "");
	site.outside_train = ~0xfU;

	struct site_job *job = submit("n[1-4]", SAVER);

	retire("n2");
	pass_seconds(60);
	cr_assert(runs(job, 0), "the job was stopped, with nowhere to go");
}

Test(swaps, each_rack_with_a_retired_node_needs_a_spare)
{
	site_start(2, "");

	struct site_job *job = submit("n[1-4,7-10]", SAVER);

	retire("n[2,8,11-12]");
	pass_seconds(60);
	cr_assert(runs(job, 0), "the job was stopped, with nowhere to go");
}

Test(swaps, a_job_whose_spare_goes_to_a_failover_while_it_saves_runs_on)
{
	site_start(1, "");

	struct site_job *slow = submit("n[1-2]", (struct site_job){.options.signal = SIGUSR1,
								   .program = HANGS}),
			*hit = submit("n[3-4]", SAVER);

	slurm_set_node(host(6), NODE_STATE_DRAIN, "cable");
	retire("n2");
	pass_seconds(5);
	host_log_xid(host(4), (struct xid){.number = 79});
	within_seconds(4, runs(hit, 1));
	step_confirm(slow, "/saved");
	pass_seconds(60);
	cr_assert(runs(slow, 0), "the job was stopped, with nowhere to go");
}

Test(swaps, a_suspended_job_waits)
{
	site_start(1, "");

	struct site_job *job = submit("n[1-4]", SAVER);

	job->state = JOB_SUSPENDED;
	retire("n2");
	pass_seconds(60);
	cr_assert_eq(job->run + job->times_asked, 0);
	job->state = JOB_RUNNING;
	within_seconds(10, runs(job, 1));
}

Test(swaps, a_slow_slurmctld_only_delays_it)
{
	site_start(1, "");

	struct site_job *job = submit("n[1-4]", SAVER);

	retire("n2");
	site.call_ms = 3000;
	within_seconds(60, runs(job, 1));
}

Test(swaps, a_job_that_has_answered_before_and_ends_after_the_request_has_finished)
{
	site_start(1, "");

	struct site_job *job = submit("n[1-4]", SAVER);

	ask("{'type':'checkpoint','job_id':1}");
	pass_seconds(5);
	retire("n2");
	within_seconds(3, job->times_asked == 2);
	step_exit(job, 0);
	pass_seconds(60);
	cr_assert(job->state == JOB_COMPLETE && job->run == 0);
}

#define MEGATRON(way)                                                                              \
	((struct site_job){.options = {.signal = SIGTERM, .after_saving = AFTER_SAVING_EXITS},     \
			   .program = (way)})

Test(swaps, a_save_that_dies_is_a_failed_save_though_the_script_exits_with_0)
{
	site_start(1, "");

	struct site_job *job = submit("n[1-4]", MEGATRON(FAILS_TO_SAVE));

	ask("{'type':'checkpoint','job_id':1}");
	pass_seconds(10);
	assert_log(
		"checkpoint_request: job 1 is asked for a checkpoint: manual\n"
		"checkpoint_failed: job 1 has no new checkpoint: its step failed while it saved\n");
	cr_assert_eq(job->run, 0);
}

Test(swaps, a_program_that_stops_to_save_while_srackd_restarts_goes_on)
{
	site_start(1, "");

	struct site_job *job = submit("n[1-4]", MEGATRON(SAVES_AND_EXITS));

	ask("{'type':'checkpoint','job_id':1}");
	pass_seconds(1);
	srackd_kill();
	pass_seconds(10);
	srackd_start();
	within_seconds(5, runs(job, 1));
	cr_assert_eq(job->marked_run, 1);
}

Test(swaps, a_program_that_requeues_itself_is_marked_before_it_is_signalled)
{
	site_start(1, "");

	struct site_job *job = submit(
		"n[1-4]", (struct site_job){.options = {.signal = SIGUSR2,
							.after_saving = AFTER_SAVING_REQUEUES},
					    .program = SAVES_AND_REQUEUES});

	site.call_ms = 500;
	ask("{'type':'checkpoint','job_id':1}");
	within_seconds(5, job->times_asked);
	cr_assert_eq(job->marked_run, 1);
}

Test(swaps, a_heterogeneous_job_saves_and_moves_through_its_leader)
{
	site_start(2, "");

	struct site_job *leader =
		submit("n[1-4]", (struct site_job){.options.signal = SIGUSR1, .het_id = 1});
	struct site_job *second = submit("n[7-10]", (struct site_job){.het_id = 1});

	retire("n8");
	within_seconds(6, runs(leader, 1) && runs(second, 1));
	cr_assert_eq(leader->saves, 1);
	pass_seconds(5);
	host_log_xid(host(9), (struct xid){.number = 79});
	within_seconds(4, runs(leader, 2) && runs(second, 2));
	cr_assert_eq(second->requeue_calls, 0);
}
