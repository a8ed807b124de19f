/* What brings a node back into service. */
#include "tests/unit/srackd/site.h"

static void lose_a_gpu(void)
{
	site_start(1, "");
	host_log_xid(host(2), (struct xid){.number = 79});
	host_set_health(host(2), VERDICT_FAULT, "GPU 0 is lost");
	pass_seconds(5);
	assert_text(nodes_out(), "n2");
	take_log();
}

static const char *undo(const char *node)
{
	const char *error =
		ask("{'type':'retire','undo':true,'reason':'','nodes':'%s'}", node).error;

	pass_seconds(2);
	return error;
}

TestSuite(returns, .init = lose_a_gpu, .fini = site_stop);

Test(returns, a_node_stays_out_until_it_has_rebooted)
{
	pass_seconds(600);
	assert_log("");
	host_reboot(host(2));
	pass_seconds(2);
	assert_log("return: n2 has passed its checks and is back\n");
	assert_text(nodes_out(), "");
	cr_assert_not(host(2)->resting);
}

Test(returns, it_must_match_its_rack_and_pass_the_sites_check)
{
	assert_text(undo("n2"), "");
	assert_log("quarantine: n2 stays out: nvl72: quarantined: GPU 0 is lost\n");
	host(2)->inventory.nics = 3;
	host_reboot(host(2));
	pass_seconds(300);
	assert_log("quarantine: n2 stays out: nvl72: quarantined: 3 NICs, where its rack has 4 a "
		   "node\n");
	host(2)->inventory.nics = 4;
	host(2)->check_problem = "/etc/check exited with 3";
	pass_seconds(61);
	assert_text(host(2)->reason, "nvl72: quarantined: /etc/check exited with 3");
	host(2)->check_problem = "";
	within_seconds(61, !is_out(host(2)));
}

Test(returns, a_node_that_an_operator_resumes_unrepaired_is_taken_out_again)
{
	slurm_set_node(host(2), NODE_RESUME, NULL);
	within_seconds(5, is_out(host(2)));
	assert_text(host(2)->reason, "nvl72: quarantined: GPU 0 is lost");
}

Test(returns, a_silent_node_is_back_once_its_heartbeats_are_steady)
{
	host(5)->frozen = true;
	within_seconds(15, is_out(host(5)));
	pass_seconds(60);
	host(5)->frozen = false;
	pass_seconds(1);
	cr_assert(is_out(host(5)));
	within_seconds(4, !is_out(host(5)));
}

Test(returns, a_resume_that_slurmctld_refuses_is_asked_for_again)
{
	site.refuses_changes = true;
	host_reboot(host(2));
	pass_seconds(5);
	site.refuses_changes = false;
	within_seconds(5, !is_out(host(2)));
}

Test(returns, a_new_srackd_goes_on_from_the_nodes_reason)
{
	srackd_kill();
	host_reboot(host(2));
	srackd_start();
	within_seconds(3, !is_out(host(2)));
}

Test(returns, only_what_srackd_took_out_can_be_undone)
{
	assert_text(undo("n1"), "srackd has not taken n1 out of service");
	host(2)->slurmd_away = true;
	pass_seconds(1);
	assert_text(undo("n2"), "n2 cannot be checked: it is not connected");
}

Test(returns, a_clock_that_steps_back_is_no_reboot)
{
	host_reboot(host(3));
	pass_seconds(10);
	now_set(now_ms(), now_wall_ms() - 120000);
	host_log_xid(host(3), (struct xid){.number = 119});
	pass_seconds(30);
	srackd_kill();
	srackd_start();
	pass_seconds(30);
	cr_assert(is_out(host(3)));
}
