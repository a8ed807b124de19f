/* A batch script that ends: whether its job ends too. */
#include "tests/unit/srackd/site.h"

static struct site_job *job;

static void start_job(void)
{
	site_start(1, "MaxFailovers=2");
	job = submit("n[1-4]", (struct site_job){0});
}

TestSuite(exits, .init = start_job, .fini = site_stop);

Test(exits, a_script_that_succeeds_is_not_kept_waiting)
{
	step_exit(job, 0);
	within_seconds(0.1, job->state == JOB_COMPLETE);
}

Test(exits, a_script_that_fails_on_healthy_nodes_ends_after_their_next_heartbeat)
{
	step_exit(job, 7);
	within_seconds(1.5, job->state == JOB_FAILED);
	pass_seconds(60);
	cr_assert(job->state == JOB_FAILED && job->run == 0);
	assert_text(nodes_out(), "");
}

Test(exits, an_xid_that_comes_after_the_exit_keeps_the_job)
{
	step_exit(job, 1);
	pass_seconds(0.2);
	host_log_xid(host(3), (struct xid){.number = 79});
	within_seconds(4, runs(job, 1));
}

Test(exits, an_xid_that_only_retires_its_node_keeps_the_job_too)
{
	host_log_xid(host(3), (struct xid){.number = 154, .recovery = RECOVERY_DRAIN_AND_RESET});
	step_exit(job, 1);
	within_seconds(4, runs(job, 1));
	assert_text(nodes_of(job), "n[1-2,4-5]");
}

Test(exits, a_node_that_is_silent_after_the_exit_is_probed_at_once)
{
	host(3)->frozen = true;
	step_exit(job, 1);
	within_seconds(7, runs(job, 1));
	assert_text(nodes_out(), "n3");
}

Test(exits, a_job_that_cannot_be_requeued_just_fails)
{
	job->no_requeue = true;
	pass_seconds(2);
	host_log_xid(host(3), (struct xid){.number = 79});
	step_exit(job, 1);
	within_seconds(0.5, job->state == JOB_FAILED);
}

Test(exits, a_restart_on_a_spare_without_slurmd_is_made_again)
{
	host(5)->slurmd_away = true;
	host_log_xid(host(3), (struct xid){.number = 79});
	within_seconds(4, runs(job, 1));
	step_exit(job, 1);
	within_seconds(4, runs(job, 2));
	assert_text(nodes_of(job), "n[1-2,4,6]");
	assert_text(host(5)->reason,
		    "nvl72: silent: slurmd is away, and a restarted job could not launch");
}

static void fail_over(uint32_t node)
{
	uint32_t run = job->run;

	host_log_xid(host(node), (struct xid){.number = 79});
	within_seconds(4, runs(job, run + 1));
	pass_seconds(5);
}

Test(exits, a_job_that_keeps_failing_without_a_checkpoint_is_held)
{
	fail_over(2);
	fail_over(3);
	host_log_xid(host(4), (struct xid){.number = 79});
	within_seconds(3, job->held);
	assert_text(site.notice, "nvl72: job 1 is held: it has failed over 2 times without a new "
				 "checkpoint (MaxFailovers); 'scontrol release' lets it run again");
}

Test(exits, it_is_held_too_if_the_last_node_is_silent)
{
	fail_over(2);
	fail_over(3);
	host(4)->frozen = true;
	within_seconds(15, job->held);
}

Test(exits, a_checkpoint_starts_the_count_of_failovers_anew)
{
	fail_over(2);
	fail_over(3);
	step_confirm(job, "/new");
	host_reboot(host(2));
	fail_over(4);
	assert_text(job->resumed_from, "/new");
}
