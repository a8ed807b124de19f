#include "common/health/ras.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_ranks(struct ras_ranks *ranks, struct ras_ranks more)
{
	if (!more.one.host[0])
		return;
	ranks->are_apart |= more.are_apart ||
			    (ranks->one.host[0] && strcmp(ranks->one.host, more.one.host) != 0);
	ranks->one = more.one;
}

static void end_rank(struct ras_report *report)
{
	if (!report->last.one.host[0] || report->launched < report->least) {
		report->last = (struct ras_ranks){0};
		report->least = report->launched;
	}
	if (report->launched == report->least)
		add_ranks(&report->last, (struct ras_ranks){report->rank, false});
	if (report->launched > report->most)
		report->most = report->launched;
	report->in_counts = false;
}

static void end_communicator(struct ras_report *report)
{
	if (report->least < report->most)
		add_ranks(&report->behind, report->last);
	report->last = (struct ras_ranks){0};
	report->least = report->most = 0;
	report->in_counts = report->in_missing = false;
}

static void take_member(struct ras_report *report, const char *key, const char *value)
{
	if (strcmp(key, "hash") == 0) {
		end_communicator(report);
	} else if (strcmp(key, "missing_ranks") == 0) {
		report->in_missing = true;
	} else if (strcmp(key, "host") == 0) {
		report->rank = (struct ras_rank){0};
		sscanf(value, " \"%47[0-9a-fA-F.:]", report->rank.host);
	} else if (strcmp(key, "pid") == 0) {
		report->rank.pid = (uint32_t)strtoul(value, NULL, 10);
		if (report->in_missing)
			add_ranks(&report->missing, (struct ras_ranks){report->rank, false});
	} else if (strcmp(key, "collective_counts") == 0) {
		report->in_counts = true;
		report->launched = 0;
	} else if (report->in_counts) {
		report->launched += strtoull(value, NULL, 10);
	}
}

void ras_take_line(struct ras_report *report, const char *line)
{
	char key[32];
	int length = 0;

	if (sscanf(line, " \"%31[A-Za-z_]\":%n", key, &length) == 1 && length)
		take_member(report, key, line + length);
	else if (report->in_counts && strchr(line, '}'))
		end_rank(report);
}

bool ras_find_laggard(struct ras_report *report, struct ras_rank *rank)
{
	end_communicator(report);

	const struct ras_ranks *ranks =
		report->missing.one.host[0] ? &report->missing : &report->behind;

	*rank = ranks->one;
	return rank->host[0] && !ranks->are_apart;
}
