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
	within_seconds(0.15, job->state == JOB_COMPLETE);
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
	site_configure("PauseCutOff=no");
	host(3)->frozen = true;
	step_exit(job, 1);
	within_seconds(7, runs(job, 1));
	assert_text(nodes_out(), "n3");
}

Test(exits, but_it_is_given_the_time_to_pause_in_case_it_is_only_cut_off)
{
	host(3)->frozen = true;
	step_exit(job, 1);
	pass_seconds(10);
	assert_text(nodes_out(), "");
	within_seconds(5, runs(job, 1));
	assert_text(nodes_out(), "n3");
}

Test(exits, a_node_that_dies_while_slurmctld_restarts_is_found)
{
	host(3)->frozen = true;
	slurm_recover(now_ms());
	within_seconds(16, runs(job, 1));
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

static void lose_gpu(uint32_t node)
{
	host_log_xid(host(node), (struct xid){.number = 79});
}

Test(exits, a_script_that_goes_on_after_its_step_has_failed_fails_over)
{
	job->step_failed = true;
	step_exit(job, 0);
	pass_seconds(0.9);
	lose_gpu(3);
	within_seconds(4, runs(job, 1));
	cr_assert_not(has_logged("requeued:"));
}

Test(exits, on_healthy_nodes_such_a_script_is_completed)
{
	job->step_failed = true;
	step_exit(job, 0);
	within_seconds(5.5, job->state == JOB_COMPLETE);
}

Test(exits, a_script_that_has_finished_is_not_run_again_for_a_fault)
{
	lose_gpu(3);
	pass_seconds(0.9);
	step_exit(job, 0);
	pass_seconds(60);
	cr_assert(job->state == JOB_COMPLETE && job->run == 0);
}

Test(exits, it_fails_over_while_srackd_restarts)
{
	srackd_kill();
	lose_gpu(3);
	step_exit(job, 1);
	pass_seconds(20);
	srackd_start();
	within_seconds(5, runs(job, 1));
	cr_assert_not(has_logged("requeued:"));
}

Test(exits, it_fails_over_while_slurmctld_is_away_for_minutes)
{
	site.slurmctld_away = true;
	lose_gpu(3);
	step_exit(job, 1);
	pass_seconds(300);
	site.slurmctld_away = false;
	within_seconds(5, runs(job, 1));
	cr_assert_not(has_logged("requeued:"));
}

Test(exits, it_fails_over_while_the_faulty_nodes_slurmd_restarts)
{
	host(3)->slurmd_away = true;
	step_exit(job, 1);
	host_set_health(host(3), VERDICT_FAULT, "GPU 0 is lost");
	pass_seconds(15);
	host(3)->slurmd_away = false;
	within_seconds(5, runs(job, 1));
}

Test(exits, an_alarm_keeps_the_node_in_service_and_the_job_off_it)
{
	site_configure("AlarmNodes=1");
	lose_gpu(5);
	lose_gpu(3);
	step_exit(job, 1);
	within_seconds(4, runs(job, 1));
	assert_text(nodes_of(job), "n[1-2,4,6]");
	assert_text(nodes_out(), "");
}

Test(exits, in_observe_only_mode_it_just_fails)
{
	site_configure("ObserveOnly=yes");
	lose_gpu(3);
	step_exit(job, 1);
	pass_seconds(60);
	cr_assert(job->state == JOB_FAILED && job->run == 0);
}

Test(exits, a_job_that_ended_while_srackd_was_away_is_requeued_and_it_says_so)
{
	srackd_kill();
	lose_gpu(3);
	step_exit(job, 1);
	pass_seconds(120);
	cr_assert_eq(job->state, JOB_FAILED);
	srackd_start();
	within_seconds(5, runs(job, 1));
	cr_assert(has_logged(
		"requeued: job 1 had ended before the fault of n3 was known, and is requeued\n"));
}

Test(exits, a_fault_from_well_after_its_end_is_not_its_cause)
{
	srackd_kill();
	step_exit(job, 1);
	pass_seconds(60);
	lose_gpu(3);
	pass_seconds(60);
	srackd_start();
	pass_seconds(60);
	cr_assert(job->state == JOB_FAILED && job->run == 0);
}

Test(exits, a_step_of_the_first_release_is_served_too)
{
	job->old_release = true;
	step_exit(job, 1);
	lose_gpu(3);
	within_seconds(4, runs(job, 1));
}

Test(exits, a_link_error_that_is_another_nodes_fault_restarts_it_in_place)
{
	lose_gpu(6);
	host_log_xid(host(2), (struct xid){.number = XID_HOPPER_LINK});
	step_exit(job, 1);
	within_seconds(4, runs(job, 1));
	assert_text(nodes_of(job), "n[1-4]");
	assert_text(nodes_out(), "n6");
	cr_assert_eq(job->marked_run, 1);
}

Test(exits, a_node_whose_tasks_and_slurmd_are_stopped_is_shutting_down)
{
	step_terminate(job, host(3));
	pass_seconds(10);
	host(3)->slurmd_away = true;
	within_seconds(4, runs(job, 1));
	assert_text(host(3)->reason, "nvl72: silent: it is shutting down: slurmd has stopped, and "
				     "its tasks got SIGTERM");
}

Test(exits, a_slurmd_that_stops_with_its_system_moves_the_job_and_leaves_an_idle_node_alone)
{
	for (uint32_t n = 3; n <= 6; n += 3) {
		host_send(host(n), message_create("shutdown"));
		host(n)->slurmd_away = true;
	}
	within_seconds(4, runs(job, 1));
	assert_text(nodes_out(), "n3");
}

Test(exits, slurmd_may_stop_long_before_its_tasks)
{
	host(3)->slurmd_away = true;
	pass_seconds(90);
	step_terminate(job, host(3));
	within_seconds(2, runs(job, 1));
}

Test(exits, a_script_that_fails_while_a_slurmd_restarts_ends_once_that_is_back)
{
	host(3)->slurmd_away = true;
	step_exit(job, 7);
	pass_seconds(10);
	host(3)->slurmd_away = false;
	within_seconds(1.5, job->state == JOB_FAILED);
	assert_text(nodes_out(), "");
}

Test(exits, a_restart_whose_launch_met_a_restarting_slurmd_is_made_again_in_place)
{
	fail_over(2);
	job->step_failed = job->launch_failed = true;
	step_exit(job, 233);
	within_seconds(4, runs(job, 2));
	assert_text(nodes_of(job), "n[1,3-5]");
}

Test(exits, a_refused_requeue_backs_off_and_is_journalled)
{
	lose_gpu(3);
	within_seconds(2, is_out(host(3)));
	site.refuses_changes = true;
	pass_seconds(60);
	cr_assert_leq(job->requeue_calls, 7);
	cr_assert(has_logged(
		"refused: slurmctld refuses to requeue job 1: Access/permission denied\n"));
	site.refuses_changes = false;
	within_seconds(61, runs(job, 1));
}

Test(exits, the_sigterm_with_which_srun_answers_a_crash_is_no_shutdown)
{
	step_crash(job, host(2));
	step_terminate(job, host(3));
	step_exit(job, 143);
	within_seconds(1.5, job->state == JOB_FAILED);
	host(3)->slurmd_away = true;
	pass_seconds(60);
	assert_text(nodes_out(), "");
	cr_assert_eq(job->run, 0);
}
