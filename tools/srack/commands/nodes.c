/* srack nodes: each node's state, record and versions. */
#include <stdio.h>
#include <stdlib.h>

#include "common/base/number.h"
#include "tools/srack/cli/command.h"
#include "tools/srack/cli/rows.h"

static bool shows_records;

static json_object *record_of(json_object *row, uint32_t *count)
{
	return json_read_array(row, "record", count, &(bool){true});
}

static void print_cell(json_object *row, const char *key, int width)
{
	command_print_text(*row_text(row, key) ? row_text(row, key) : "-", width);
	putchar(' ');
}

static void print_record(json_object *row)
{
	uint32_t count = 0;
	json_object *record = record_of(row, &count);

	for (uint32_t i = 0; i < count; i++) {
		json_object *entry = json_object_array_get_idx(record, i);

		printf("    %s  ", row_time(entry, "time_ms").text);
		print_cell(entry, "blame", 7);
		command_print_text(row_text(entry, "evidence"), 0);
		putchar('\n');
	}
}

static void print_node(json_object *row)
{
	uint32_t count = 0;
	json_object *record = record_of(row, &count);
	json_object *latest = count ? json_object_array_get_idx(record, count - 1) : NULL;

	print_cell(row, "name", 12);
	print_cell(row, "rack", 8);
	print_cell(row, "state", 11);
	printf("%7lld %-10.10s ", (long long)row_number(row, "strikes"),
	       latest ? row_time(latest, "time_ms").text : "-");
	print_cell(latest, "cause", 11);
	print_cell(row, "driver", 11);
	print_cell(row, "vbios", 14);
	command_print_text(*row_text(row, "problem") ? row_text(row, "problem") : "-", 0);
	putchar('\n');
	if (shows_records)
		print_record(row);
}

static int worst_first(json_object *left, json_object *right)
{
	int order = compare_u64((uint64_t)row_number(right, "severity"),
				(uint64_t)row_number(left, "severity"));

	return order ? order
		     : compare_u64((uint64_t)row_number(right, "strikes"),
				   (uint64_t)row_number(left, "strikes"));
}

static int run_nodes(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {COMMON_OPTIONS};
	static const struct table table = {
		"nodes",
		"NODE         RACK     STATE       STRIKES LAST_FAULT CAUSE       DRIVER      "
		"VBIOS          PROBLEM\n",
		print_node,
		worst_first,
	};
	bool json = false;

	command_next_option(command, argc, argv, options, &json);
	if (argc - optind > 1)
		return command_fail(
			EXIT_USAGE,
			"give at most one list of nodes or racks, such as n[0003-0004]");

	json_object *request = message_create("nodes");

	shows_records = optind < argc;
	if (optind < argc)
		json_put_string(request, "nodes", argv[optind]);
	return rows_list(request, json, &table);
}

const struct command nodes_command = {
	"nodes",
	"show each node's health, record and versions, the worst first",
	"Usage: srack nodes [--json] [NODES|RACKS]\n\n"
	"Lists the nodes, the worst first. Those that are named are shown with their whole "
	"record.\n",
	run_nodes,
};
