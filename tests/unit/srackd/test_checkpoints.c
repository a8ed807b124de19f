/* When a job is asked for a checkpoint, and what is kept of it. */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "tests/unit/srackd/site.h"

#define SAVER ((struct site_job){.options.signal = SIGUSR1})

TestSuite(checkpoints, .fini = site_stop);

Test(checkpoints, they_come_on_an_interval)
{
	site_start(1, "");

	struct site_job *job = submit(
		"n[1-4]", (struct site_job){.options = {.signal = SIGUSR1, .interval_s = 60}});

	pass_seconds(5 * 62 + 2);
	cr_assert_eq(job->saves, 5);
	assert_text(cell(ask("{'type':'jobs'}"), 0, "last_checkpoint"), "/saved/5");
	assert_text(cell(ask_as(OWNER + 1, "{'type':'jobs'}"), 0, "last_checkpoint"), "null");
	assert_text(cell(ask("{'type':'goodput','job_id':1}"), 0, "checkpoints"), "5");
}

static long interval_s(void)
{
	return strtol(cell(ask("{'type':'jobs'}"), 0, "checkpoint_interval_s"), NULL, 10);
}

Test(checkpoints, the_automatic_interval_shrinks_once_a_fast_one_has_been_measured)
{
	site_start(1, "");
	submit("n[1-4]",
	       (struct site_job){.options = {.signal = SIGUSR1, .interval_s = INTERVAL_AUTO}});

	long before_s = interval_s();

	assert_text(ask_as(OWNER, "{'type':'checkpoint','job_id':1}").error, "");
	pass_seconds(3);
	cr_assert(0 < interval_s() && interval_s() < before_s / 2);
}

Test(checkpoints, a_job_is_asked_once_before_its_time_limit)
{
	site_start(1, "");

	struct site_job *job =
		submit("n[1-4]", (struct site_job){.options = {.signal = SIGUSR1, .timeout_s = 50},
						   .limit_s = 600});

	pass_seconds(538);
	assert_log("");
	pass_seconds(60);
	assert_log("checkpoint_request: job 1 is asked for a checkpoint: time-limit\ncheckpoint: "
		   "job 1 has saved a checkpoint\n");
	cr_assert_eq(job->times_asked, 1);
}

Test(checkpoints, a_job_is_asked_once_before_it_is_preempted)
{
	site_start(1, "");

	struct site_job *job = submit("n[1-4]", SAVER);

	job->preempt_time = now_wall_ms() / 1000;
	pass_seconds(30);
	slurm_requeue_job(job);
	pass_seconds(3);
	assert_log("checkpoint_request: job 1 is asked for a checkpoint: preemption\ncheckpoint: "
		   "job 1 has saved a checkpoint\n"
		   "run_end: job 1, run 0, ended: requeue\nrun_start: job 1, run 1, started on "
		   "n[1-4]\n");
}

Test(checkpoints, a_save_that_is_under_way_serves_a_swap_too)
{
	site_start(1, "");

	struct site_job *job = submit("n[1-4]", SAVER);

	ask("{'type':'checkpoint','job_id':1}");
	retire("n2");
	within_seconds(5, runs(job, 1));
	cr_assert_eq(job->times_asked, 1);
}

Test(checkpoints, without_a_handler_the_user_is_warned)
{
	site_start(1, "");
	submit("n[1-4]", (struct site_job){.options.signal = SIGUSR1, .program = HAS_NO_HANDLER});
	ask("{'type':'checkpoint','job_id':1}");
	pass_seconds(3);
	assert_log("checkpoint_request: job 1 is asked for a checkpoint: manual\n"
		   "checkpoint_failed: job 1 has no new checkpoint: no process has a handler for "
		   "the signal\n");
	assert_text(site.notice, "nvl72: warning: 1 of this job's tasks have no handler for "
				 "SIGUSR1, the checkpoint signal, and were not signalled");
}

Test(checkpoints, wrong_requests_are_refused_with_the_cause)
{
	site_start(1, "");
	submit("n[1-4]", (struct site_job){0});
	assert_text(ask("{'type':'checkpoint','job_id':1}").error,
		    "job 1 has no --checkpoint-signal, --checkpoint-hook or --checkpoint-profile");
	assert_text(ask("{'type':'checkpoint','job_id':2}").error, "that job is not running");
	assert_text(ask_as(OWNER + 1, "{'type':'confirm','job_id':1,'path':'/a'}").error,
		    "permission denied: job 1 is another user's");
	assert_text(ask("{'type':'confirm','job_id':1,'run':4,'path':'/a'}").error,
		    "this is run 4 of job 1, which is in run 0 now");
	assert_text(ask("{'type':'confirm','job_id':2,'path':'/a'}").error, "job 2 is not running");
	for (int i = 0; i < 10; i++)
		assert_text(ask("{'type':'confirm','job_id':1,'run':0,'path':'/%d'}", i).error, "");
	assert_text(ask("{'type':'confirm','job_id':1,'run':0,'path':'/9'}").error, "");
	assert_text(ask("{'type':'confirm','job_id':1,'run':0,'path':'/a'}").error,
		    "a job may confirm at most 10 checkpoints a second");
}

Test(checkpoints, a_job_that_slurm_has_forgotten_is_finished)
{
	site_start(1, "");
	submit("n[1-4]", SAVER);
	site.job_count = 0;
	pass_seconds(3);
	cr_assert_eq(json_object_array_length(ask("{'type':'jobs'}").rows), 0);
	assert_text(ask("{'type':'confirm','job_id':1,'path':'/a'}").error, "job 1 is not running");
}

static void restart_and_fail_over(struct site_job *job)
{
	srackd_kill();
	srackd_start();
	pass_seconds(5);
	host_log_xid(host(2), (struct xid){.number = 79});
	within_seconds(5, runs(job, 1));
	pass_seconds(2);
}

Test(checkpoints, the_journal_survives_a_kill_in_mid_line)
{
	site_start(1, "");

	struct site_job *job = submit("n[1-4]", SAVER);
	FILE *file = fopen(site_path("nvl72_journal"), "ae");

	step_confirm(job, "/whole");
	fputs("{\"event\":\"checkpoint\",\"job_id\":1,\"path\":\"/torn", file);
	fclose(file);
	restart_and_fail_over(job);
	assert_text(job->resumed_from, "/whole");
}

/* Xids of an application fill the journal, until it has started a new file. */
static void rotate_journal(void)
{
	struct stat before, now;

	cr_assert_eq(stat(site_path("nvl72_journal"), &before), 0);
	do {
		host_log_xid(host(6), (struct xid){.number = 13});
		pass_seconds(2);
		cr_assert_eq(stat(site_path("nvl72_journal"), &now), 0);
	} while (now.st_ino == before.st_ino);
}

Test(checkpoints, a_first_runs_checkpoint_outlives_two_rotations_and_a_restart)
{
	site.journal_bytes = 2000;
	site_start(1, "");

	struct site_job *job = submit("n[1-4]", SAVER);

	step_confirm(job, "/early");
	rotate_journal();
	rotate_journal();
	restart_and_fail_over(job);
	assert_text(job->resumed_from, "/early");
}

Test(checkpoints, so_does_one_from_after_the_rotations)
{
	site.journal_bytes = 2000;
	site_start(1, "");

	struct site_job *job = submit("n[1-4]", SAVER);

	rotate_journal();
	rotate_journal();
	step_confirm(job, "/late");
	restart_and_fail_over(job);
	assert_text(job->resumed_from, "/late");
}

Test(checkpoints, a_new_job_with_the_same_id_gets_none_of_them)
{
	site.journal_bytes = 2000;
	site_start(1, "");
	step_confirm(submit("n[1-4]", SAVER), "/another's");
	rotate_journal();
	rotate_journal();
	srackd_kill();
	pass_seconds(5);
	site.job_count = 0;

	struct site_job *job = submit("n[1-4]", SAVER);

	srackd_start();
	restart_and_fail_over(job);
	assert_text(job->resumed_from, "");
}

Test(checkpoints, the_interval_does_not_follow_the_clock)
{
	site_start(1, "");

	struct site_job *job = submit(
		"n[1-4]", (struct site_job){.options = {.signal = SIGUSR1, .interval_s = 60}});

	pass_seconds(30);
	now_set(now_ms(), now_wall_ms() - 120000);
	pass_seconds(35);
	cr_assert_eq(job->saves, 1);
}
