#include <stdio.h>

#include "common/placement/job_size.h"
#include "tests/unit/fixture.h"

/* What Slurm passes for --nodes=LOW-HIGH, and for a job without --nodes. */
#define NODES(low, high)                                                                           \
	.min_nodes = (low), .max_nodes = (high), .wanted_nodes = (high), .has_max_nodes = true
#define ANY_NODES .min_nodes = 1, .max_nodes = 500, .wanted_nodes = 1

/* As "min_nodes-max_nodes, limit node_limit". */
static const char *describe(struct job_numbers job)
{
	static char text[64];
	struct job_size size = job_size_of(&job);

	snprintf(text, sizeof(text), "%u-%u, limit %u", size.min_nodes, size.max_nodes,
		 size.node_limit);
	return text;
}

#define expect_size(text, ...) cr_expect_str_eq(describe((struct job_numbers){__VA_ARGS__}), text)

Test(job_size, a_range_gets_as_many_nodes_as_slurm_wants)
{
	expect_size("4-4, limit 4", NODES(4, 4));
	expect_size("4-16, limit 16", NODES(4, 16));
	expect_size("1-1, limit 500", ANY_NODES);
	expect_size("4-8, limit 16", .min_nodes = 4, .max_nodes = 16, .wanted_nodes = 8);
	expect_size("4-4, limit 16", .min_nodes = 4, .max_nodes = 16, .wanted_nodes = 2);
	expect_size("4-16, limit 16", .min_nodes = 4, .max_nodes = 16, .wanted_nodes = 17);
}

Test(job_size, named_nodes_raise_the_minimum_but_not_the_limit)
{
	expect_size("4-16, limit 16", NODES(4, 16), .required_nodes = 3);
	expect_size("5-16, limit 16", NODES(4, 16), .required_nodes = 5);
	expect_size("6-6, limit 500", ANY_NODES, .required_nodes = 6);
	expect_size("5-4, limit 4", NODES(4, 4), .required_nodes = 5);
}

Test(job_size, there_are_no_more_nodes_than_tasks)
{
	expect_size("4-15, limit 15", NODES(4, 16), .tasks = 15);
	expect_size("4-16, limit 16", NODES(4, 16), .tasks = 17);
	expect_size("1-1, limit 72", ANY_NODES, .tasks = 72);
	expect_size("4-4, limit 4", NODES(4, 16), .tasks = 3);
	expect_size("4-16, limit 16", NODES(4, 16), .tasks = 8, .has_tasks_per_node = true);
}

Test(job_size, a_range_only_bounds_a_number_of_gpus)
{
	expect_size("4-4, limit 16", NODES(4, 16), .gpus = 64);
	expect_size("4-4, limit 15", NODES(4, 16), .gpus = 15);
	expect_size("4-4, limit 4", NODES(4, 16), .gpus = 3);
	expect_size("1-1, limit 8", ANY_NODES, .gpus = 64, .tasks = 8);
	expect_size("1-1, limit 8", ANY_NODES, .gpus = 8, .tasks = 64);
}

Test(job_size, a_single_size_is_rounded_up_to_segments_within_the_limit)
{
	expect_size("4-4, limit 16", NODES(4, 16), .gpus = 64, .segment = 4);
	expect_size("5-8, limit 16", NODES(5, 16), .gpus = 64, .segment = 4);
	expect_size("5-7, limit 7", NODES(5, 7), .gpus = 64, .segment = 4);
	expect_size("5-5, limit 5", NODES(5, 5), .segment = 4);
	expect_size("5-8, limit 16", .min_nodes = 5, .max_nodes = 16, .wanted_nodes = 5,
		    .has_max_nodes = true, .segment = 4);
}

Test(job_size, segments_change_neither_a_range_nor_a_job_without_a_maximum)
{
	expect_size("5-15, limit 15", NODES(5, 15), .segment = 4);
	expect_size("1-1, limit 500", ANY_NODES, .segment = 4);
	expect_size("1-1, limit 64", ANY_NODES, .gpus = 64, .segment = 4);
}

Test(job_size, the_range_ends_where_it_does_without_segments)
{
	struct job_numbers job = {NODES(2, 16), .gpus = 12, .segment = 8};

	cr_expect_eq(job_size_range_end(&job), 12);
	job.segment = 0;
	cr_expect_eq(job_size_range_end(&job), 12);
}

Test(job_size, totals_pass_through_and_do_not_wrap)
{
	struct job_numbers job = {ANY_NODES, .cpus = 2304, .gpus = 64};

	cr_expect_eq(job_size_of(&job).total.cpus, 2304);
	cr_expect_eq(job_size_of(&job).total.gpus, 64);
	job.gpus = UINT64_C(1) << 32;
	cr_expect_eq(job_size_of(&job).total.gpus, UINT32_MAX);
	cr_expect_eq(job_size_of(&job).node_limit, 500);
}
