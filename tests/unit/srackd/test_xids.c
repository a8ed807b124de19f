/* What each class of Xid does to a node and its job. */
#include <signal.h>

#include "tests/unit/srackd/site.h"

#define XID(n) ((struct xid){.number = (n)})
#define FATAL_LINK ((struct xid){.number = 149, .fatal_link = true})
#define CONTAINED_LINK ((struct xid){.number = 145, .link_note = LINK_NOTE_ENDS_PROGRAM})
#define RECOVERY(action) ((struct xid){.number = 154, .recovery = (action)})
#define SAVER ((struct site_job){.options.signal = SIGUSR1})

static struct site_job *start(uint32_t racks, const char *config)
{
	site_start(racks, config);

	struct site_job *job = submit("n[1-4]", SAVER);

	pass_seconds(2);
	return job;
}

static void crash(struct site_job *job, struct host *host)
{
	step_crash(job, host);
	job->step_failed = true;
	step_exit(job, 1);
}

/* The program logs these on its first node, and exits, in every run. */
static void run_buggy(struct site_job *job, uint32_t first, uint32_t second)
{
	for (uint32_t run = 0; run < 8 && runs(job, run); run++) {
		pass_seconds(2);
		if (first)
			host_log_xid(batch_host(job), XID(first));
		host_log_xid(batch_host(job), XID(second));
		crash(job, batch_host(job));
		within_seconds(40, !runs(job, run));
		pass_seconds(2);
	}
}

TestSuite(xids, .fini = site_stop);

Test(xids, a_contained_memory_error_restarts_the_job_in_place)
{
	struct site_job *job = start(1, "");

	host_log_xid(host(2), XID(94));
	crash(job, host(2));
	within_seconds(4, runs(job, 1));
	pass_seconds(120);
	assert_text(nodes_of(job), "n[1-4]");
	assert_log("incident: no node is to blame: n2 Xid 94 on GPU 0 (ends the program)\n"
		   "run_end: job 1, run 0, ended: fault; n2: Xid 94 on GPU 0 (ends the program)\n"
		   "run_start: job 1, run 1, started on n[1-4]\n");
}

Test(xids, with_a_row_to_remap_it_restarts_on_a_spare)
{
	struct site_job *job = start(1, "");

	host_log_xid(host(2), XID(94));
	host_log_xid(host(2), XID(63));
	crash(job, host(2));
	pass_seconds(0.25);
	host_set_health(host(2), VERDICT_RETIRE, "GPU 0 has a memory row to remap");
	within_seconds(5, runs(job, 1));
	assert_text(nodes_of(job), "n[1,3-5]");
	assert_text(nodes_out(), "n2");
}

Test(xids, a_job_that_hangs_after_such_an_xid_restarts_too_and_only_once)
{
	struct site_job *job = start(1, "");

	host_log_xid(host(2), CONTAINED_LINK);
	host_log_xid(host(2), XID(45));
	within_seconds(4, runs(job, 1));
	srackd_kill();
	srackd_start();
	pass_seconds(700);
	cr_assert(runs(job, 1));
	assert_text(nodes_out(), "");
	cr_assert_eq(advised_wariness(host(2)), 0);
}

Test(xids, such_an_xid_requeues_a_job_that_has_ended_while_srackd_was_away)
{
	struct site_job *job = start(1, "");

	srackd_kill();
	host_log_xid(host(2), XID(94));
	crash(job, host(2));
	within_seconds(40, job->state == JOB_FAILED);
	pass_seconds(5);
	srackd_start();
	within_seconds(10, runs(job, 1));
	pass_seconds(5);
	crash(job, host(2));
	pass_seconds(120);
	cr_assert(job->state == JOB_FAILED && job->run == 1);
}

Test(xids, a_later_fault_does_not_requeue_a_job_that_failed_of_its_own_xid)
{
	struct site_job *job = start(1, "");

	crash(job, host(2));
	host_log_xid(host(2), XID(13));
	within_seconds(5, job->state == JOB_FAILED);
	pass_seconds(10);
	host_log_xid(host(2), XID(79));
	pass_seconds(20);
	assert_text(nodes_out(), "n2");
	cr_assert(job->state == JOB_FAILED && job->run == 0);
}

Test(xids, one_on_a_gpu_that_the_job_does_not_have_leaves_it_alone)
{
	struct site_job *job = start(1, "");

	host_log_xid(host(2), (struct xid){.number = 94, .gpu = NODE_GPUS});
	pass_seconds(20);
	cr_assert(runs(job, 0));
	crash(job, host(2));
	pass_seconds(120);
	cr_assert(job->state == JOB_FAILED && job->run == 0);
}

Test(xids, the_same_xid_on_the_same_node_moves_the_job_and_drains_nothing)
{
	struct site_job *job = start(1, "");

	for (uint32_t run = 1; run <= 2; run++) {
		host_log_xid(host(2), XID(94));
		within_seconds(4, runs(job, run));
		pass_seconds(3);
	}
	assert_text(nodes_of(job), "n[1,3-5]");
	assert_text(nodes_out(), "");
	cr_assert_eq(advised_wariness(host(2)), 3);
}

Test(xids, a_drain_and_reset_does_not_make_a_fatal_link_wait_for_a_checkpoint)
{
	struct site_job *job = start(1, "");

	job->program = HANGS;
	host_log_xid(host(2), FATAL_LINK);
	host_log_xid(host(2), RECOVERY(RECOVERY_DRAIN_AND_RESET));
	host_set_health(host(2), VERDICT_RETIRE, "GPU 0 needs a drain and reset");
	within_seconds(3, runs(job, 1));
	cr_assert_eq(job->times_asked, 0);
	assert_text(host(2)->reason, "nvl72: Xid 149 on GPU 0 (fatal NVLink error)");
}

Test(xids, a_switch_tray_takes_the_rack_out_as_one_incident_and_gives_no_strikes)
{
	struct site_job *job = start(2, "");

	for (uint32_t n = 1; n <= RACK_NODES; n++) {
		for (int32_t link = 0; link < 18 * NODE_GPUS; link++)
			host_log_xid(host(n), (struct xid){.number = 149,
							   .gpu = link % NODE_GPUS,
							   .fatal_link = true});
		if (n == 1)
			crash(job, host(1));
		pass_seconds(0.4);
	}
	within_seconds(5, runs(job, 1));
	pass_seconds(2);
	assert_text(nodes_out(), "n[1-6]");
	assert_text(nodes_of(job), "n[7-10]");

	const char *log = take_log();

	assert_contains(log, "incident: the NVLink of rack r1 has failed, as when a switch tray "
			     "does, so n[1-6] are out");
	cr_assert_not(contains(strstr(log, "incident: ") + 1, "incident: "), "%s", log);
	for (size_t n = 0; n < RACK_NODES; n++)
		assert_text(cell(ask("{'type':'nodes','nodes':'r1'}"), n, "strikes"), "0");
}

Test(xids, of_one_fatal_link_and_its_bystanders_only_the_culprit_is_drained)
{
	struct site_job *job = start(1, "AlarmNodes=1");

	for (uint32_t n = 1; n <= 4; n++) {
		for (int32_t gpu = 0; gpu < NODE_GPUS; gpu++)
			host_log_xid(host(n), (struct xid){.number = 145,
							   .gpu = gpu,
							   .link_note = LINK_NOTE_ENDS_PROGRAM});
	}
	host_log_xid(host(3), FATAL_LINK);
	within_seconds(3, runs(job, 1));
	pass_seconds(120);
	cr_assert(runs(job, 1));
	assert_text(nodes_out(), "n3");
	cr_assert(has_logged("ended: fault; n3: Xid 149"));
}

Test(xids, a_timeout_after_a_programs_own_error_is_the_programs)
{
	site_start(1, "");

	struct site_job *job = submit("n1", SAVER);

	run_buggy(job, 13, 109);
	cr_assert(job->state == JOB_FAILED && job->run == 0);
	assert_text(nodes_out(), "");
	cr_assert_eq(advised_wariness(host(1)), 0);
}

Test(xids, a_timeout_that_follows_its_job_is_the_jobs)
{
	site_start(1, "");

	struct site_job *job = submit("n1", SAVER);

	run_buggy(job, 0, 109);
	pass_seconds(120);
	cr_assert(job->state == JOB_FAILED && job->run == 2);
	assert_contains(site.notice, "Xid 109 has ended three runs of job 1 in a row");
	assert_text(nodes_out(), "");
	cr_assert_eq(advised_wariness(host(1)), 0);
}

Test(xids, a_fatal_xid_that_follows_its_job_gives_the_nodes_back)
{
	site_start(1, "");

	struct site_job *job = submit("n1", SAVER);

	run_buggy(job, 0, 119);
	cr_assert(job->state == JOB_FAILED && job->run == 2);
	assert_text(nodes_out(), "");
	assert_text(cell(ask("{'type':'nodes','nodes':'n1'}"), 0, "state"), "ok");
}

Test(xids, a_job_whose_own_xid_makes_the_driver_ask_for_a_reset_is_held)
{
	site_start(1, "");

	struct site_job *job = submit("n1", SAVER);

	for (uint32_t run = 0; run < 3; run++) {
		within_seconds(5, runs(job, run));
		pass_seconds(2);
		host_log_xid(batch_host(job), XID(119));
		host_set_health(batch_host(job), VERDICT_FAULT, "GPU 0 needs a reset");
	}
	pass_seconds(60);
	cr_assert(job->held);
	assert_contains(site.notice, "its Xid 119 breaks a GPU wherever it runs");
	assert_text(nodes_out(), "n[1-3]");
}

Test(xids, a_checkpoint_between_them_shows_that_the_xids_are_not_the_jobs)
{
	struct site_job *job = start(2, "");

	for (uint32_t run = 1; run <= 4; run++) {
		step_confirm(job, "/saved");
		host_log_xid(batch_host(job), XID(119));
		within_seconds(5, runs(job, run));
		pass_seconds(3);
	}
}

Test(xids, peers_that_must_drain_their_traffic_stay_in_service)
{
	struct site_job *job = start(1, "");

	host_log_xid(host(2), XID(79));
	for (uint32_t n = 1; n <= 4; n++) {
		host_examine(host(n));
		host(n)->hardware.gpus[0].recovery = RECOVERY_DRAIN_P2P;
		host_log_xid(host(n), RECOVERY(RECOVERY_DRAIN_P2P));
	}
	pass_seconds(600);
	cr_assert(runs(job, 1));
	assert_text(nodes_out(), "n2");
}

Test(xids, an_unknown_xid_is_journalled_as_unknown)
{
	start(1, "");
	host_log_xid(host(2), XID(250));
	pass_seconds(60);
	assert_log(
		"incident: no node is to blame: n2 Xid 250 on GPU 0 (unknown to this release)\n");
}

Test(xids, the_sites_word_overrides_any)
{
	struct site_job *job = start(2, "Xid=79 Action=ignore\nXid=250 Action=restart\nXid=63 "
					"Action=retire\nXid=109 Action=fault");

	host_log_xid(host(1), XID(79));
	pass_seconds(10);
	cr_assert(runs(job, 0));
	host_log_xid(host(1), XID(250));
	within_seconds(4, runs(job, 1));
	host_log_xid(host(7), XID(63));
	host_log_xid(host(8), XID(13));
	host_log_xid(host(8), XID(109));
	pass_seconds(3);
	assert_text(nodes_out(), "n[7-8]");
	assert_text(host(7)->reason, "nvl72: retired: Xid 63 on GPU 0 (Action=retire)");
	assert_text(host(8)->reason, "nvl72: Xid 109 on GPU 0 (Action=fault)");
}
