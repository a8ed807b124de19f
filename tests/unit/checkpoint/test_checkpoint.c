#include <signal.h>
#include <stdio.h>

#include "common/checkpoint/checkpoint.h"
#include "common/checkpoint/ledger.h"
#include "common/checkpoint/signal_targets.h"
#include "common/racks/segments.h"
#include "tests/unit/fixture.h"

static uint32_t interval_of(const char *text)
{
	struct checkpoint_options options = {0};

	return checkpoint_parse_interval(text, &options, &(struct diag){0}) ? options.interval_s
									    : 0;
}

Test(checkpoint, times_are_slurms_or_have_a_unit)
{
	static const char *const wrong[] = {"",	       "0",  "-5",   "5x",
					    "1:2:3:4", "1:", "400d", "99999999999999999999"};

	cr_assert_eq(interval_of("30"), 1800);
	cr_assert_eq(interval_of("1:30"), 90);
	cr_assert_eq(interval_of("1:30:00"), 5400);
	cr_assert_eq(interval_of("1-2"), 93600);
	cr_assert_eq(interval_of("90s"), 90);
	cr_assert_eq(interval_of("AUTO"), INTERVAL_AUTO);
	for (size_t i = 0; i < ARRAY_COUNT(wrong); i++)
		cr_assert_eq(interval_of(wrong[i]), 0, "%s", wrong[i]);
}

Test(checkpoint, the_automatic_interval_follows_size_cost_and_fault_rate)
{
	const struct checkpoint_options options = {.interval_s = INTERVAL_AUTO};

	/* 47,000 GPU-hours over 32,768 GPUs are 5,164 s; sqrt(2 * 10 * (5164 + 60)) - 10 = 313. */
	cr_assert_eq(
		checkpoint_interval_s(&options, &(struct checkpoint_history){32768, 10, 60, 0, 0}),
		313);
	cr_assert_eq(
		checkpoint_interval_s(&options, &(struct checkpoint_history){32768, 40, 60, 0, 0}),
		606);
	cr_assert_eq(
		checkpoint_interval_s(&options, &(struct checkpoint_history){32768, 10, 60, 0, 3}),
		154);
}

Test(checkpoint, the_request_before_the_limit_leaves_time_to_save)
{
	cr_assert_eq(checkpoint_before_limit(&(struct checkpoint_options){0}, 0, 3600), 3290);
	cr_assert_eq(checkpoint_before_limit(&(struct checkpoint_options){0}, 0, 60), 30);
}

#define HANDLES (1ULL << (SIGUSR1 - 1))

/* Each process is the child of the one before. Returns a character each: T for a target. */
static const char *targets_in(struct process *chain, uint32_t count)
{
	static char text[8];
	struct signal_search found;

	for (uint32_t i = 0; i < count; i++) {
		chain[i].pid = (int32_t)i + 10;
		chain[i].parent = (int32_t)i + 9;
	}
	signal_targets_mark(chain, count, 10, SIGUSR1, &found);
	memset(text, 0, sizeof(text));
	for (uint32_t i = 0; i < count; i++)
		text[i] = chain[i].is_target ? 'T' : '.';
	return text;
}

Test(targets, only_the_worker_under_a_shell_and_torchrun_is_signalled)
{
	struct process chain[] = {
		{.caught = HANDLES, .command = "/bin/bash -c x"},
		{.caught = HANDLES, .command = "/usr/bin/python3 /usr/bin/torchrun train.py"},
		{.caught = HANDLES, .command = "python3 -u train.py"},
		{.caught = HANDLES, .command = "python3 -u train.py"},
	};

	cr_assert_str_eq(targets_in(chain, 4), "..T.");
	chain[0].caught = chain[2].caught = 0;
	cr_assert_str_eq(targets_in(chain, 4), "....");
}

Test(targets, a_script_is_signalled_only_if_it_traps_and_runs_no_step)
{
	struct process chain[] = {{.caught = HANDLES, .command = "bash job"},
				  {.command = "sleep 9"}};

	cr_assert_str_eq(targets_in(chain, 2), "T.");
	chain[1] = (struct process){.caught = HANDLES, .name = "srun", .command = "srun train"};
	cr_assert_str_eq(targets_in(chain, 2), "..");
}

Test(segments, a_rank_is_found_in_its_segment)
{
	char *text = segments_describe((uint32_t[]){16, 16, 4}, 3, 0);
	uint32_t segment = 0, rank = 0;

	cr_assert_str_eq(text, "16x2,4");
	cr_assert(segments_locate(text, 36, 33, &segment, &rank) && segment == 2 && rank == 1);
	cr_assert_not(segments_locate(text, 35, 3, &segment, &rank));
	free(text);
}

static void apply(struct ledger *ledger, int seconds, const char *kind, const char *members)
{
	char *text = alloc_format(
		"{'time_ms':%d,'event':'%s','job_id':7,'user':1,'gpus':8,'name':'j',%s}",
		seconds * 1000, kind, members);
	json_object *event = json_tokener_parse(text);

	ledger_apply(ledger, event);
	json_object_put(event);
	free(text);
}

Test(ledger, goodput_leaves_out_saving_lost_work_and_restarting)
{
	struct ledger ledger = {0};

	apply(&ledger, 0, EVENT_RUN_START, "'run':0");
	apply(&ledger, 60, EVENT_CHECKPOINT, "'path':'/a','cost_ms':5000");
	apply(&ledger, 100, EVENT_RUN_END, "'cause':'fault'");
	apply(&ledger, 105, EVENT_RUN_START, "'run':1");

	struct account account = ledger_cluster_account(&ledger, 200000);

	cr_assert_str_eq(ledger_find(&ledger, 7)->checkpoint, "/a");
	cr_assert_eq(ledger_find(&ledger, 7)->faults_without_progress, 1);
	cr_assert_float_eq(account.lost, 40 * 8, 1e-9);
	cr_assert_float_eq(account_goodput(&account), 0.75, 1e-9);

	/* A new job with the same id starts from nothing. */
	apply(&ledger, 300, EVENT_RUN_START, "'run':0");
	cr_assert_null(ledger_find(&ledger, 7)->checkpoint);
	ledger_clear(&ledger);
}

/* Sites have journals like this on their disks: the text must never change. */
Test(ledger, a_journal_of_version_1_is_read_whole)
{
	static const char *const stored[] = {
		"{'nvl72_journal':1}",
		"{'time_ms':0,'event':'carry','job_id':6,'path':'/old'}",
		"{'time_ms':0,'event':'run_start','run':0,'gpus':8,'name':'j','job_id':7,'user':1}",
		"{'time_ms':60000,'event':'checkpoint','path':'/a','cost_ms':5000,'job_id':7}",
		"{'time_ms':100000,'event':'run_end','run':0,'cause':'fault','job_id':7}",
		"{'time_ms':105000,'event':'run_start','run':1,'gpus':8,'name':'j','job_id':7,'"
		"user':1}",
		"{'time_ms':110000,'event':'run_end','run':1,'cause':'swap','job_id':7}",
		"{'time_ms':112000,'event':'run_start','run':2,'gpus':8,'name':'j','job_id':7,'"
		"user':1}",
		"{'time_ms':150000,'event':'energy','energy_j':900,'gpu_energy_j':600,'dimmed_ms':"
		"2000,'job_id':7}",
		"{'time_ms':150000,'event':'run_end','run':2,'cause':'finished','job_id':7}",
	};
	struct ledger ledger = {0};

	for (size_t i = 0; i < ARRAY_COUNT(stored); i++) {
		json_object *event = json_tokener_parse(stored[i]);

		ledger_apply(&ledger, event);
		json_object_put(event);
	}

	const struct ledger_job *job = ledger_find(&ledger, 7);
	const struct account *a = &job->account;

	cr_assert_str_eq(ledger_find(&ledger, 6)->checkpoint, "/old");
	cr_assert_str_eq(job->checkpoint, "/a");
	cr_assert(job->finished && job->run == 2 && job->gpus == 8 && job->user == 1);
	cr_assert(a->faults == 1 && a->swaps == 1 && a->checkpoints == 1);
	cr_assert(a->running == 143 && a->lost == 45 && a->saving == 5 && a->down == 7);
	cr_assert(a->energy_j == 900 && a->gpu_energy_j == 600 && a->dimmed == 2);
	ledger_clear(&ledger);
}
