/* Lists of names, and their bounds wherever they are read. */
#include <stdio.h>

#include "common/racks/report.h"
#include "tests/unit/fixture.h"

#define BILLIONS "a[1-60000]b[1-60000]c[1-60000]"
#define ONE_RACK "BlockName=r1 Nodes=n[1-18]\n"

/* A head, then a line many times over. Each '%' in it becomes the number of the repetition. */
static const char *repeated(const char *head, const char *line, unsigned count)
{
	static char *text;
	size_t size = 0;

	free(text);

	FILE *stream = open_memstream(&text, &size);

	fputs(head, stream);
	for (unsigned i = 1; i <= count; i++) {
		for (const char *c = line; *c; c++) {
			if (*c == '%')
				fprintf(stream, "%u", i);
			else
				fputc(*c, stream);
		}
	}
	fclose(stream);
	return text;
}

static void assert_refused(const char *topology, const char *config, const char *error)
{
	cr_assert_null(load(topology, config));
	assert_contains(load_diag.error, error);
}

Test(names, they_are_counted_as_slurm_expands_them)
{
	static const char *const expected[] = {"r1n08", "r1n09", "r1n3", "r2n08", "r2n09",
					       "r2n3",	"spare", "a1x",	 "a2x",	  "b7"};
	static const char list[] = " r[1-2]n[08-09,3],,spare\ta[1-2]x\nb[7-]";
	struct names names = {0};
	uint32_t count = 0;

	cr_assert_null(names_count(list, &count));
	cr_assert_eq(count, ARRAY_COUNT(expected));
	cr_assert(names_expand(&names, list));
	cr_assert_eq(names.count, count);
	for (uint32_t i = 0; i < count; i++)
		cr_assert_str_eq(names.name[i], expected[i]);
	names_clear(&names);
	cr_assert(names_expand(&names, "a[1-256]b[1-256]c"));
	cr_assert_eq(names.count, NAMES_MAX);
	cr_assert_str_eq(names.name[NAMES_MAX - 1], "a256b256c");
	names_clear(&names);
}

Test(names, what_would_exhaust_or_mislead_slurms_parser_never_reaches_it)
{
	const char *const lists[] = {
		BILLIONS,
		"a[1-65536],b",
		"a[1-65536]b[1-65536]c[1-65536]d[1-65536]", /* 2^64 names */
		"n[0-18446744073709551615]",
		"n[18446744073709551615]x", /* Slurm's loop never ends */
		"n99999999999999999999",    /* it would become another name */
		"n[-0]",
		"n[2-1]",
		"n[]",
		"n[1",
		"n1]",
		"n[[1]]",
		repeated("n[", "1,", 300000), /* Slurm exits */
	};

	for (size_t i = 0; i < ARRAY_COUNT(lists); i++) {
		struct names names = {0};
		uint32_t count = 0;

		cr_assert_not_null(names_count(lists[i], &count), "%.80s", lists[i]);
		cr_assert_not(names_expand(&names, lists[i]) || names.count);
		cr_assert_not(names_locate(lists[i], "n1", &(uint32_t){0}, &count));
	}
	assert_contains(names_count(repeated("n[1-60000]", "x", 251), &(uint32_t){0}),
			"more than 255 bytes");
}

Test(names, many_arguments_cannot_grow_one_list_for_ever)
{
	struct names names = {.count = NAMES_MAX_IN_ALL};

	cr_assert_not(names_expand(&names, "n1"));
}

Test(names, a_file_with_too_many_is_refused_with_the_line)
{
	assert_refused(ONE_RACK "BlockName=r2 Nodes=" BILLIONS, "",
		       "topology.conf:2: Nodes=" BILLIONS " is not a list of at most 65536 names");
	assert_refused(
		"- topology: a\n  block:\n    blocks:\n    - block: r\n      nodes: " BILLIONS, "",
		":5: Nodes=" BILLIONS " is not a list");
	assert_refused(ONE_RACK, "\nPowerName=p Limit=1MW Nodes=" BILLIONS,
		       "nvl72.conf:2: Nodes=" BILLIONS " is not a list");
	assert_refused(repeated("", "BlockName=r% Nodes=r%n[1-60000]\n", 3000), "",
		       "topology.conf:2: more than 65536 nodes");
}

Test(names, a_files_total_is_bounded)
{
	assert_refused(ONE_RACK, repeated("", "RackName=h%r[1-60000]\n", 3000),
		       "nvl72.conf:18: the lists up to here have more than 1048576 names in all");
}

Test(names, aliases_and_includes_cannot_multiply_a_file)
{
	char *head = alloc_format("- topology: a\n  block:\n    blocks:\n    - &b {block: %s}\n",
				  repeated("", "x", 1 << 20));

	assert_refused(repeated(head, "    - *b\n", 60000), "",
		       "with its aliases written out, the file is larger than 16 MB");
	free(head);
	write_file("part.conf", repeated("#", "x", 1 << 20));
	assert_refused(ONE_RACK, repeated("", "Include part.conf\n", 1000),
		       "nvl72.conf:16: with the files that it includes");
}

/* Empty lists are null pointers, on which the readers may do no arithmetic. */
Test(names, files_and_reports_without_any_are_read)
{
	assert_refused("", "", "topology.conf:1: no racks");

	struct cluster *cluster =
		load("- {topology: a, block: {block_sizes: [18], blocks: [{block: r}]}}", "");

	cr_assert(cluster, "%s", load_diag.error);

	char *layout = report_encode_layout(cluster);

	cluster = report_decode_layout(layout);
	cr_assert(cluster && !cluster->rack_count);
	cluster_destroy(cluster);
	free(layout);
}
