#include <math.h>

#include "tests/unit/fixture.h"
#include "tools/sim/simulate.h"

enum {
	STOCK,
	STOCK_BEST,
	WHOLE_RACKS,
	SLICES,
	LENDING,
	REPLICAS
};

static struct job_trace jobs;
static struct fault_trace faults;
static struct diag diag;

static struct scenario scenario_of(unsigned racks, const char *config, uint32_t gpus)
{
	return (struct scenario){
		.cluster = racks_of(racks, 18, config, "18"),
		.gpus = gpus,
		.replicas = 4,
		.faults.seed = 1,
		.duration_s = DAY_S,
		.checkpoint_cost_s = 10,
		.checkpoint_interval_s = INTERVAL_AUTO,
	};
}

static void use_faults(struct scenario *scenario, const char *rows)
{
	char *text = alloc_format("node_id,event_time,event_type,xid\n%s", rows);

	fault_trace_clear(&faults);
	cr_assert(fault_trace_read(write_file("faults.csv", text), &faults, &diag), "%s",
		  diag.error);
	scenario->faults.trace = &faults;
	scenario->faults.trace_nodes = faults.nodes.count;
	free(text);
}

static bool read_jobs(const char *text)
{
	free(jobs.jobs);
	jobs = (struct job_trace){0};
	return job_trace_read(write_file("jobs.csv", text), &jobs, &diag);
}

/* Daly's expected time for a unit of work is M e^(R/M) (e^((t + d)/M) - 1) / t. */
Test(simulator, goodput_is_dalys_where_faults_are_poisson_and_spares_never_run_out)
{
	static const double cases[][3] = {{5000, 60, 300}, {1500, 120, 60}, {20000, 10, 600}};

	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		struct scenario scenario = scenario_of(4, "", 256);
		double between_s = cases[i][0], cost_s = cases[i][1],
		       restart_s = cases[i][2] + policies[SLICES].after_xid_s;
		double interval_s = floor(checkpoint_daly_s(cost_s, between_s, restart_s));

		scenario.faults.mtbi_gpu_hours = between_s * 256 / 3600;
		scenario.checkpoint_cost_s = cost_s;
		scenario.startup_s = cases[i][2];
		scenario.duration_s = 50000 * between_s;

		struct result result = simulate(&scenario, &policies[SLICES], NULL);
		double daly = interval_s / (between_s * exp(restart_s / between_s) *
					    expm1((interval_s + cost_s) / between_s));

		cr_assert_float_eq(account_goodput(&result.account) / daly, 1, 0.01, "case %zu", i);
		cr_assert_eq(result.no_spare, 0);
	}
}

Test(simulator, a_rack_spends_its_spares_then_the_reserve_and_then_waits_for_a_repair)
{
	struct scenario scenario = scenario_of(2, "ReserveRacks=1", 64);

	use_faults(&scenario, "n1,0.1,fault_start,79\nn2,0.2,fault_start,79\nn3,0.3,fault_start,"
			      "79\nn4,0.35,fault_start,13\n"
			      "n19,0.4,fault_start,\nn20,0.5,fault_start,\nn21,0.6,fault_start,"
			      "\nn1,0.85,fault_end,\n");

	struct result result = simulate(&scenario, &policies[SLICES], NULL);

	cr_assert(result.node_faults == 6 && result.no_spare == 2 && result.no_reserve == 1);
	cr_assert_float_eq(result.account.down / 64, 0.25 * DAY_S + 4 * 2.4 + 2 * 13.5, 0.01);
	cr_assert_float_eq(result.busy_gpu_s, 0.75 * DAY_S * 64, 1);
}

Test(simulator, a_degraded_gpu_costs_no_work_unless_slurm_is_stock)
{
	struct scenario scenario = scenario_of(1, "", 64);

	use_faults(&scenario, "n1,0.5,fault_start,154\n");
	cr_assert_eq(simulate(&scenario, &policies[SLICES], NULL).account.lost, 0);
	cr_assert_gt(simulate(&scenario, &policies[STOCK], NULL).account.lost, 0);
}

Test(simulator, a_fault_stops_one_replica_and_a_rack_can_fail_whole)
{
	struct scenario scenario = scenario_of(8, "ReserveRacks=4", 256);

	use_faults(&scenario, "n1,0.5,fault_start,79\n");
	cr_assert_float_eq(simulate(&scenario, &policies[REPLICAS], NULL).account.down, 64 * 2.4,
			   0.01);
	cr_assert_float_eq(simulate(&scenario, &policies[SLICES], NULL).account.down, 256 * 2.4,
			   0.01);
	scenario.faults = (struct fault_model){.rack_mtbf_s = 100 * DAY_S};
	scenario.duration_s = 3000 * DAY_S;

	struct result result = simulate(&scenario, &policies[SLICES], NULL);

	cr_assert(result.node_faults > 90 && result.node_faults < 150 &&
		  result.no_spare == result.node_faults);
}

Test(simulator, small_jobs_share_nodes_and_pass_a_large_one_only_if_they_do_not_delay_it)
{
	struct scenario scenario = scenario_of(1, "", 0);

	cr_assert(read_jobs("submission_time,duration,num_gpu\n5,100,60\n6,100,64\n7,500,1\n8,50,"
			    "2\n8,50,2\n9,1,128\n"));
	scenario.jobs = &jobs;

	struct result result = simulate(&scenario, &policies[LENDING], NULL);

	cr_assert_eq(result.refused, 1);
	cr_assert_float_eq(result.waits.mean_s, (99 + 198) / 5.0, 0.01);
	cr_assert_eq(result.duration_s, 700);
	cr_assert_float_eq(result.lent_gpu_s, 8 * 700, 1);
}

Test(traces, a_small_trace_keeps_its_rate_on_a_large_cluster)
{
	struct scenario scenario = scenario_of(100, "", 64);
	struct faults dealt;
	uint32_t count = 0;

	/* Two outages on four nodes in ten days. */
	use_faults(&scenario,
		   "a,1,fault_start,\na,2,fault_end,\nb,9,fault_start,\nb,10,fault_end,\n");
	scenario.faults.trace_nodes = 4;
	faults_start(&dealt, &scenario.faults, scenario.cluster);
	for (; agenda_next_s(&dealt.agenda) < 10 * faults.span_s; count++)
		faults_take(&dealt);
	cr_assert_eq(count, 1800 / 4 * 2 * 10);
	faults_clear(&dealt);
}

Test(traces, csv_is_read_as_spreadsheets_save_it)
{
	static const char *const forms[] = {
		"job_id,submission_time,duration,num_gpu\na,0,1234.5,8\n",
		"\xef\xbb\xbfNum GPU , "
		"Duration,Submission-Time,\r\n\r\n8.0,\"1,234.5\",0,\r\n,,,\r\n",
		"Jobs, by "
		"day\n\nid;submission_time;duration;num_gpu\na;0;1234,5;8\nTotal;0;1234,5;8\n",
		"sep=;\rsubmission_time;duration;num_gpu\r0;1.234,5;8",
		"submission_time\tnote\tduration\tnum_gpu\n0\t\"two\nlines\"\t1.2345E+03\t8\n",
		"[{\"submission_time\": 0, \"duration\": 1234.5, \"num_gpu\": 8}]\n",
	};

	for (size_t i = 0; i < ARRAY_COUNT(forms); i++) {
		cr_assert(read_jobs(forms[i]), "%zu: %s", i, diag.error);
		cr_assert(jobs.count == 1 && jobs.jobs[0].duration_s == 1234.5 &&
				  jobs.jobs[0].gpus == 8,
			  "%zu", i);
	}
}

Test(traces, errors_name_the_line_and_the_cause)
{
	static const char *const cases[][2] = {
		{"", "no heading names"},
		{"submission_time,duration,num_gpu\n", "it has no jobs"},
		{"submission_time;duration;num_gpu\n0;5.810;1\n", "thousands or decimals"},
		{"submission_time,num_gpu\n1,2\n",
		 "jobs.csv:1: the heading has no column named duration"},
		{"submission_time,duration,num_gpu\n0,1,1\n\n1,nan,1\n",
		 "jobs.csv:4: duration 'nan'"},
		{"submission_time,duration,num_gpu\n0,-1,1\n", "jobs.csv:2: duration '-1'"},
		{"submission_time,duration,num_gpu\n0,1,0.5\n", "not a whole number"},
		{"submission_time,duration,num_gpu\n0,1\n", "num_gpu ''"},
		{"submission_time,duration,num_gpu\n0,1,234,8\n", "more cells than the heading"},
		{"submission_time,duration,num_gpu\n0,\"1,1\n", "not closed"},
		{"[{\"duration\": 1},\n{", "jobs.csv:2: this is not one JSON array"},
		{"[7]", "entry 1: submission_time ''"},
	};

	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		cr_assert_not(read_jobs(cases[i][0]), "%zu", i);
		assert_contains(diag.error, cases[i][1]);
	}
}

Test(simulator, a_json_trace_that_ends_inside_a_comment_is_refused)
{
	cr_assert_not(read_jobs("[{\"num_gpu\":8 // and then"));
	assert_contains(diag.error, ":1: this is not one JSON array");
}

/* n1 fails and returns; n2 then needs a spare; and n1 fails again. */
Test(simulator, with_records_a_node_that_has_just_failed_is_the_last_spare)
{
	struct scenario scenario = scenario_of(1, "SliceNodes=15", 60);

	use_faults(&scenario, "n1,0.1,fault_start,79\nn1,0.2,fault_end,\nn2,0.3,fault_start,79\nn1,"
			      "0.4,fault_start,79\n");
	cr_assert_eq(simulate(&scenario, &policies[SLICES], NULL).account.faults, 3);
	scenario.strikes = (struct strike_policy){0, 28};
	cr_assert_eq(simulate(&scenario, &policies[SLICES], NULL).account.faults, 2);
}

Test(simulator, a_struck_out_node_is_kept_out_for_its_inspection)
{
	struct scenario scenario = scenario_of(1, "", 64);

	use_faults(&scenario, "n1,0.1,fault_start,79\nn1,0.2,fault_end,\nn1,0.3,fault_start,79\nn1,"
			      "0.4,fault_end,\n"
			      "n1,0.5,fault_start,79\nn1,0.6,fault_end,\n");
	scenario.strikes = (struct strike_policy){2, 28};
	scenario.inspection_s = DAY_S / 2;

	struct result result = simulate(&scenario, &policies[SLICES], NULL);

	cr_assert_eq(result.strike_outs, 1);
	cr_assert_float_eq(result.struck_out_gpu_s, 4 * 0.4 * DAY_S, 1);
	cr_assert_eq(simulate(&scenario, &policies[STOCK], NULL).strike_outs, 0);
}
