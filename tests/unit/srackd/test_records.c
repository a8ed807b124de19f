/* A node's record, and what srack lists of nodes, causes and events. */
#include <signal.h>
#include <unistd.h>

#include "common/base/file.h"
#include "tests/unit/srackd/site.h"
#include "tools/srackd/api/exposition.h"
#include "tools/srackd/service.h"

#define DAY_MS INT64_C(86400000)

static void fail_and_reboot(struct host *host)
{
	host_log_xid(host, (struct xid){.number = 79});
	within_seconds(3, is_out(host));
	pass_seconds(3);
	host_reboot(host);
	pass_seconds(5);
}

static void pass_days(int days)
{
	now_set(now_ms(), now_wall_ms() + days * DAY_MS);
	pass_seconds(1);
}

static const char *of_node(const char *name, const char *key)
{
	return cell(ask("{'type':'nodes','nodes':'%s'}", name), 0, key);
}

static void assert_metric(const char *line)
{
	struct evbuffer *text = evbuffer_new();

	exposition_write(text);
	evbuffer_add(text, "", 1);
	assert_contains((char *)evbuffer_pullup(text, -1), line);
	evbuffer_free(text);
}

TestSuite(records, .fini = site_stop);

Test(records, a_node_with_a_recent_fault_is_chosen_last_and_ever_less_so)
{
	site_start(1, "");
	fail_and_reboot(host(2));
	assert_text(of_node("n2", "state"), "chosen-last");
	cr_assert_eq(advised_wariness(host(2)), 3);
	pass_days(2);
	cr_assert_eq(advised_wariness(host(2)), 2);
	pass_days(25);
	cr_assert_eq(advised_wariness(host(2)), 1);
	pass_days(1);
	cr_assert_eq(advised_wariness(host(2)), 0);
	assert_text(of_node("n2", "state"), "ok");
}

Test(records, after_three_strikes_it_stays_out_until_an_operator_returns_it)
{
	site.journal_bytes = 300;
	site_start(1, "");
	for (int strike = 0; strike < 3; strike++) {
		assert_text(nodes_out(), "");
		fail_and_reboot(host(2));
		srackd_kill();
		srackd_start();
		pass_days(5);
	}
	pass_days(100);
	host_reboot(host(2));
	pass_seconds(300);
	assert_text(
		host(2)->reason,
		"nvl72: quarantined: too many faults (Strikes); 'srack retire --undo' returns it");
	assert_text(of_node("n2", "state"), "struck-out");
	assert_metric("nvl72_node_problem{node=\"n2\",state=\"struck-out\",cause=\"xid_79\"} 1\n");
	assert_text(ask("{'type':'retire','undo':true,'reason':'','nodes':'n2'}").error, "");
	within_seconds(3, !is_out(host(2)));
	fail_and_reboot(host(2));
	assert_text(nodes_out(), "");
	assert_text(of_node("n2", "strikes"), "1");
}

Test(records, a_resume_returns_it_too_even_while_srackd_is_away)
{
	site_start(1, "Strikes=1");
	fail_and_reboot(host(2));
	cr_assert(has_logged("struck_out: n2 has had 1 faults in 28 days"));
	srackd_kill();
	slurm_set_node(host(2), NODE_RESUME, NULL);
	srackd_start();
	pass_seconds(30);
	retire("n2");
	pass_seconds(2);
	host_reboot(host(2));
	within_seconds(5, !is_out(host(2)));
}

Test(records, old_faults_operators_retirements_and_strikes_of_0_keep_no_node_out)
{
	site_start(1, "Strikes=2 StrikeDays=7");
	for (int round = 0; round < 3; round++) {
		fail_and_reboot(host(2));
		retire("n2");
		pass_seconds(2);
		host_reboot(host(2));
		pass_days(8);
		pass_seconds(5);
		assert_text(nodes_out(), "");
	}
	site_configure("Strikes=0");
	for (int round = 0; round < 30; round++)
		fail_and_reboot(host(2));
	assert_text(nodes_out(), "");
}

Test(records, one_outage_is_one_strike)
{
	site_start(1, "");
	submit("n[1-4]", (struct site_job){.no_requeue = true});
	host_set_health(host(2), VERDICT_RETIRE, "GPU 0 has a memory row to remap");
	pass_seconds(30);
	host_log_xid(host(2), (struct xid){.number = 48});
	pass_seconds(3);
	site.slurmctld_away = true;
	pass_seconds(20);
	slurm_recover(now_ms() - 20000);
	pass_seconds(30);
	host(2)->frozen = true;
	pass_seconds(30);
	assert_text(of_node("n2", "state"), "silent");
	assert_text(of_node("n2", "strikes"), "1");
}

Test(records, the_first_version_is_read_a_later_one_refused_and_a_damaged_one_set_aside)
{
	struct diag diag = {0};

	site_start(1, "");
	srackd_kill();
	file_replace(site_path("nvl72_nodes"),
		     "{\"nvl72_nodes\":1,\"nodes\":[{\"name\":\"n3\",\"struck_out\":false,"
		     "\"record\":[{\"time_ms\":1799999000000,"
		     "\"cause\":\"nic\",\"blame\":\"strike\",\"evidence\":\"network port mlx5_0/1 "
		     "is down\"}]}]}",
		     false, &diag);
	srackd_start();
	pass_seconds(1);
	assert_text(of_node("n3", "strikes"), "1");
	assert_metric("nvl72_node_strikes{node=\"n3\"} 1\n");
	srackd_kill();
	file_replace(site_path("nvl72_nodes"), "{\"nvl72_nodes\":1,\"nod", false, &diag);
	srackd_start();
	cr_assert(has_logged("records_lost: "));
	cr_assert_eq(access(site_path("nvl72_nodes.damaged"), F_OK), 0);
	srackd_kill();
	file_replace(site_path("nvl72_nodes"), "{\"nvl72_nodes\":2}", false, &diag);
	cr_assert_not(service_start(site_path("."), site.journal_bytes, &diag));
	assert_contains(diag.error, "it has format version 2");
	service_stop();
}

Test(records, causes_add_up_to_what_goodput_has_lost_also_after_a_restart)
{
	site_start(2, "");

	struct site_job *job = submit("n[1-4]", (struct site_job){.options.signal = SIGUSR1});

	pass_seconds(900);
	host_log_xid(host(2), (struct xid){.number = 79});
	within_seconds(3, runs(job, 1));
	pass_seconds(450);
	host(3)->frozen = true;
	within_seconds(20, runs(job, 2));
	pass_seconds(450);
	retire("n4");
	within_seconds(10, runs(job, 3));
	pass_seconds(2);
	srackd_kill();
	srackd_start();

	struct answer answer = ask("{'type':'causes'}");
	double lost = 0;

	assert_text(cell(answer, 0, "interruptions"), "2");
	cr_assert_float_eq(strtod(cell(answer, 0, "interruptions_a_day_per_8000_gpus"), NULL),
			   2 * 8000.0 / 16 * 48, 400);
	assert_text(cell(answer, 1, "cause"), "xid_79");
	cr_assert_float_eq(strtod(cell(answer, 1, "lost_gpu_hours"), NULL), 4, 0.05);
	assert_text(cell(answer, 2, "cause"), "silent");
	assert_text(cell(answer, 3, "cause"), "operator");
	assert_text(cell(answer, 3, "swaps"), "1");
	for (size_t row = 1; row <= 3; row++)
		lost += strtod(cell(answer, row, "lost_gpu_hours"), NULL);
	answer = ask("{'type':'goodput'}");
	cr_assert_float_eq(lost,
			   strtod(cell(answer, 0, "lost_gpu_hours"), NULL) +
				   strtod(cell(answer, 0, "down_gpu_hours"), NULL),
			   0.001);
	assert_metric("nvl72_interruptions_total{cause=\"xid_79\"} 1\n");
}

Test(records, events_are_chosen_by_node_and_time_and_a_jobs_name_its_xid)
{
	site_start(1, "");

	struct site_job *job = submit("n[1-4]", (struct site_job){0});

	host_log_xid(host(3), (struct xid){.number = 31});
	pass_seconds(100);

	long long middle_ms = now_wall_ms();

	pass_seconds(1);
	host_log_xid(host(2), (struct xid){.number = 79});
	within_seconds(3, runs(job, 1));
	pass_seconds(2);
	assert_metric("nvl72_xids_total{xid=\"79\",class=\"fault\"} 1\n");
	cr_assert_eq(json_object_array_length(ask("{'type':'events','last':50,'node':'n3'}").rows),
		     1);
	cr_assert_eq(json_object_array_length(ask("{'type':'events','last':50,'node':'n2'}").rows),
		     3);
	cr_assert_eq(json_object_array_length(
			     ask("{'type':'events','last':50,'until_ms':%lld}", middle_ms).rows),
		     1);
	cr_assert_eq(json_object_array_length(
			     ask("{'type':'events','last':50,'since_ms':%lld}", middle_ms).rows),
		     4);

	struct answer answer = ask("{'type':'events','last':50,'job_id':1}");

	assert_text(cell(answer, 0, "node"), "n2");
	assert_text(cell(answer, 0, "xid"), "79");
	assert_contains(ask("{'type':'events','last':50,'node':'n9'}").error, "nor a node");
}

Test(records, nodes_are_named_by_node_or_rack_and_hidden_by_privatedata)
{
	site_start(2, "");
	cr_assert_eq(json_object_array_length(ask("{'type':'nodes'}").rows), 12);
	cr_assert_eq(
		json_object_array_length(ask_as(OWNER, "{'type':'nodes','nodes':'r2,n1'}").rows),
		7);
	assert_text(of_node("n1", "driver"), "580.95");
	assert_text(ask("{'type':'nodes','nodes':'n[1,99]'}").error,
		    "there is no node or rack named n99");
	assert_contains(ask("{'type':'nodes','nodes':'n[1-'}").error, "is not a list");
	slurm_conf.private_data = PRIVATE_DATA_NODES;
	assert_contains(ask_as(OWNER, "{'type':'nodes'}").error, "permission denied");
}
