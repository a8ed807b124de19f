/* The power loop, from the nodes' readings to their caps. */
#include <event2/buffer.h>

#include "tests/unit/srackd/site.h"
#include "tools/srackd/api/exposition.h"

/* Four nodes at full power and two idle ones draw 20,520 W. */
#define PANEL "PowerName=panel Limit=17kW Racks=r1"
#define PANEL_W 17000

static struct site_job *low, *high;

static void start_two_jobs(const char *config)
{
	site_start(1, config);
	low = submit("n[1-2]", (struct site_job){.partition = "low",
						 .name = "a\"b\n\xff\xc3\xa9\xf4\x90\x80\x80"});
	high = submit("n[3-4]", (struct site_job){0});
	pass_seconds(5);
}

static void overload(const char *config)
{
	start_two_jobs(config);
	set_demand(1, 4, GPU_TOP_W);
	pass_seconds(10);
}

static void assert_cap(uint32_t node, uint32_t least_w, uint32_t most_w)
{
	uint32_t cap_w = host_cap_w(host(node), 0);

	cr_assert(least_w <= cap_w && cap_w <= most_w, "n%u has a cap of %u W", node, cap_w);
}

static const char *change_limit(const char *members)
{
	return ask("{'type':'power_limit',%s}", members).error;
}

TestSuite(dimming, .fini = site_stop);

Test(dimming, the_lower_priority_dims_and_recovers)
{
	overload(PANEL);
	assert_log("power_dim: panel carries 20.5 kW of 17.0 kW; dimming its jobs\n");
	cr_assert_leq(gpus_draw_w(), PANEL_W);
	assert_cap(1, 730, 760);
	assert_cap(3, GPU_TOP_W, GPU_TOP_W);

	struct answer power = ask("{'type':'power'}");

	assert_text(cell(power, 1, "state"), "dimming");
	assert_text(cell(power, 3, "job_id"), "1");
	assert_text(cell(power, 3, "device"), "panel");
	set_demand(1, 4, 700);
	pass_seconds(150);
	assert_log("power_restore: panel needs no more dimming\n");
	assert_cap(1, GPU_TOP_W, GPU_TOP_W);
}

Test(dimming, in_observe_only_mode_it_says_what_it_would_do_and_sets_nothing)
{
	overload(PANEL "\nObserveOnly=power");
	assert_log("observed: panel carries 20.5 kW of 17.0 kW; would have dimmed its jobs\n");
	assert_cap(1, GPU_TOP_W, GPU_TOP_W);
	assert_text(cell(ask("{'type':'power'}"), 0, "observe_only"), "true");
}

Test(dimming, the_tasks_of_an_array_share_one_cap)
{
	site_start(2, PANEL);
	submit("n[1-4]", (struct site_job){.array_id = 1});
	submit("n[7-10]", (struct site_job){.array_id = 1});
	set_demand(1, 4, GPU_TOP_W);
	set_demand(7, 10, GPU_TOP_W);
	pass_seconds(10);
	assert_cap(1, 950, 980);
	cr_assert_eq(host_cap_w(host(1), 0), host_cap_w(host(7), 0));
}

Test(dimming, a_jobs_own_limit_holds)
{
	site_start(1, PANEL);
	submit("n[1-4]", (struct site_job){.gpu_power_w = 700});
	pass_seconds(5);
	assert_cap(1, 700, 700);
	assert_text(cell(ask("{'type':'power'}"), 3, "state"), "own-limit");
}

Test(dimming, a_job_ramps_up_at_the_configured_rate)
{
	site_start(1, "PowerRamp=1.6kW/s");
	set_demand(1, 4, 0);
	submit("n[1-4]", (struct site_job){0});
	set_demand(1, 4, GPU_TOP_W);
	pass_seconds(3);
	assert_cap(1, 300, 700);
	assert_text(cell(ask("{'type':'power'}"), 2, "state"), "ramping");
	pass_seconds(15);
	assert_cap(1, GPU_TOP_W, GPU_TOP_W);
}

Test(dimming, a_lowered_limit_reaches_an_alarm_survives_a_restart_and_runs_out)
{
	overload(PANEL);
	take_log();
	assert_text(change_limit("'device':'panel','limit_w':7000,'seconds':120"), "");
	pass_seconds(5);
	assert_log("power_limit: user 0 lowered the limit of panel to 7000 W for 120 s\n"
		   "power_alarm: the floors of the jobs under panel do not fit its 7000 W; caps go "
		   "towards the GPUs' minimum\n");
	srackd_kill();
	srackd_start();
	pass_seconds(60);
	cr_assert_leq(gpus_draw_w(), 7000);
	assert_text(cell(ask("{'type':'power'}"), 1, "configured_limit_w"), "17000");
	take_log();
	pass_seconds(120);
	assert_log("power_limit: the lowered limit of panel has run out\npower_alarm_over: the "
		   "floors of the jobs under panel fit again\n");
}

Test(dimming, wrong_changes_of_a_limit_are_refused_with_the_cause)
{
	site_start(1, PANEL);
	assert_text(change_limit("'device':'hall','limit_w':7000,'seconds':1"),
		    "there is no device or rack named hall");
	assert_text(change_limit("'device':'panel','limit_w':7,'seconds':1"),
		    "a limit is at least 1000 W, for at most a year; is its unit missing?");
	assert_text(change_limit("'device':'panel','limit_w':20000,'seconds':1"),
		    "panel has a limit of 17.0 kW in nvl72.conf, which can only be lowered here");
	assert_text(change_limit("'device':'r1'"), "the limit of r1 is not lowered");
	assert_text(ask_as(OWNER, "{'type':'power_limit','device':'r1'}").error,
		    "permission denied: only root and SlurmUser change limits");
	assert_log("");
	assert_text(change_limit("'device':'r1','limit_w':9000,'seconds':60"), "");
	assert_text(change_limit("'device':'r1'"), "");
	assert_log("power_limit: user 0 lowered the limit of r1 to 9000 W for 60 s\npower_limit: "
		   "user 0 restored the limit of r1\n");
}

Test(dimming, without_srackd_the_nodes_fall_back_to_a_safe_cap)
{
	overload(PANEL);
	srackd_kill();
	set_demand(1, 6, GPU_TOP_W);
	pass_seconds(15);
	cr_assert_leq(gpus_draw_w(), PANEL_W);
	srackd_start();
	pass_seconds(3);
	cr_assert(has_logged(
		"power_fault: n[1-6]: went without a lease, and fell back to a safe cap\n"));
}

Test(dimming, a_srackd_that_has_restarted_does_not_wait_long_for_a_dead_node)
{
	start_two_jobs(PANEL);
	srackd_kill();
	host(6)->frozen = true;
	set_demand(1, 4, GPU_TOP_W);
	srackd_start();
	within_seconds(3, gpus_draw_w() <= PANEL_W);
}

Test(dimming, without_slurmctld_it_goes_on)
{
	start_two_jobs(PANEL);
	site.slurmctld_away = true;
	set_demand(1, 4, GPU_TOP_W);
	pass_seconds(10);
	assert_cap(1, 730, 760);
}

Test(dimming, a_silent_node_is_budgeted_at_its_last_cap)
{
	start_two_jobs(PANEL "\nDeadAfter=600");
	host(3)->frozen = true;
	pass_seconds(5);
	assert_log("power_fault: n3: no power readings; budgeted at the last cap granted\n");
	set_demand(1, 4, GPU_TOP_W);
	pass_seconds(10);
	assert_cap(1, 730, 760);
	assert_text(cell(ask("{'type':'power'}"), 1, "unread_nodes"), "1");
}

static long panel_load_w(void)
{
	return strtol(cell(ask("{'type':'power'}"), 1, "load_w"), NULL, 10);
}

Test(dimming, a_silent_nodes_cap_counts_only_while_its_job_runs)
{
	overload(PANEL "\nDeadAfter=600");
	host(1)->frozen = true;
	set_demand(2, 4, 0);
	pass_seconds(5);

	long others_w = 5L * NODE_GPUS * GPU_IDLE_W;

	cr_assert_lt(panel_load_w(), others_w + NODE_GPUS * 800L);
	slurm_end_job(low, JOB_COMPLETE);
	pass_seconds(5);
	cr_assert_eq(panel_load_w(), others_w + (long)NODE_GPUS * GPU_TOP_W);
}

Test(dimming, a_silent_nodes_cap_on_a_load_without_a_job_does_not_count)
{
	site_start(1, PANEL "\nDeadAfter=600");
	set_demand(1, 4, GPU_TOP_W);
	pass_seconds(10);
	assert_cap(1, 950, 980);
	host(1)->frozen = true;
	set_demand(2, 4, 0);
	pass_seconds(5);
	cr_assert_eq(panel_load_w(), NODE_GPUS * (5L * GPU_IDLE_W + GPU_TOP_W));
}

Test(dimming, a_gpu_that_refuses_its_cap_is_reported_and_the_others_make_room)
{
	start_two_jobs(PANEL);
	host(1)->refusing_gpus = 2;
	set_demand(1, 4, GPU_TOP_W);
	pass_seconds(10);
	cr_assert_leq(gpus_draw_w(), PANEL_W);
	cr_assert(has_logged("power_fault: n1: GPU 1 does not take a limit of 747 W, and is "
			     "budgeted at 1200 W\n"),
		  "%s", take_log());
	assert_text(cell(ask("{'type':'power'}"), 4, "state"), "refuses");
}

Test(dimming, a_load_that_belongs_to_no_job_dims_first)
{
	site_start(1, PANEL);
	submit("n[3-4]", (struct site_job){.partition = "low"});
	set_demand(1, 4, GPU_TOP_W);
	pass_seconds(10);
	assert_cap(1, 730, 760);
	assert_cap(3, GPU_TOP_W, GPU_TOP_W);
	assert_text(cell(ask("{'type':'power'}"), 3, "state"), "capped-without-job");
}

Test(dimming, a_nodes_notices_are_journalled_at_a_limited_rate)
{
	site_start(1, PANEL);
	host(1)->notice = "someone raised a limit";
	pass_seconds(9);
	assert_log("power_fault: n1: someone raised a limit\n");
}

Test(dimming, a_meter_corrects_the_estimate_and_one_that_fails_is_not_taken_as_zero)
{
	site.meter =
		(struct meter_reading){.fresh = true, .watts = 6 * NODE_GPUS * GPU_IDLE_W + 5000};
	site_start(1, PANEL " Meter=https://meter.invalid/Metrics");
	pass_seconds(10);
	assert_text(cell(ask("{'type':'power'}"), 1, "load_w"), "8960");
	site.meter = (struct meter_reading){.problem = "Timeout was reached"};
	pass_seconds(30);
	assert_log("power_fault: the meter of panel gives no reading, so its load is estimated "
		   "high: Timeout was reached\n");
	cr_assert_gt(strtol(cell(ask("{'type':'power'}"), 1, "load_w"), NULL, 10), 8960);
	site.meter = (struct meter_reading){.fresh = true, .watts = 8960};
	pass_seconds(2);
	assert_log("power_meter: the meter of panel reads again\n");
}

Test(dimming, a_new_limit_in_the_configuration_counts_at_once)
{
	overload("");
	assert_cap(1, GPU_TOP_W, GPU_TOP_W);
	site_configure("RackName=r1 Limit=17kW");
	pass_seconds(3);
	assert_cap(1, 730, 760);
}

Test(dimming, a_jobs_energy_and_dimmed_time_are_kept)
{
	overload(PANEL);
	pass_seconds(3590);
	slurm_end_job(low, JOB_COMPLETE);
	slurm_end_job(high, JOB_COMPLETE);
	pass_seconds(2);
	srackd_kill();
	srackd_start();
	cr_assert_float_eq(strtod(cell(ask("{'type':'goodput','job_id':1}"), 0, "dimmed_s"), NULL),
			   3600, 5);
	cr_assert_float_eq(
		strtod(cell(ask("{'type':'goodput','job_id':2}"), 0, "gpu_energy_kwh"), NULL), 9.6,
		0.02);
	assert_text(cell(ask("{'type':'goodput','job_id':2}"), 0, "dimmed_s"), "0.0000");
}

Test(dimming, the_metrics_show_it_and_a_jobs_name_stays_text)
{
	struct evbuffer *page = evbuffer_new();

	overload(PANEL);
	exposition_write(page);
	evbuffer_add(page, "", 1);

	const char *text = (const char *)evbuffer_pullup(page, -1);

	assert_contains(text, "\nnvl72_power_stage{device=\"panel\",kind=\"device\"} 1\n");
	assert_contains(text, "\nnvl72_dimmed_gpus 8\n");
	assert_contains(text, "\nnvl72_job_cap_watts{job_id=\"1\",name=\"a\\\"b\\n?\xc3\xa9?"
			      "??"
			      "?\"} ");
	evbuffer_free(page);
}
