#include "common/health/hang_report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/number.h"

static const char *word_for(char state)
{
	if (state == GPU_WORKS)
		return "working";
	if (state == GPU_SPINS)
		return "spinning";
	return state == GPU_IDLE ? "idle" : "unread";
}

static char *describe_node(const struct activity *activity, uint32_t gpus, const char *processes)
{
	char list[MAX_GPUS * sizeof(", 31 spinning")] = "";
	size_t used = 0;

	for (uint32_t g = 0; activity->gpus[g]; g++) {
		if (gpus >> g & 1)
			used += (size_t)snprintf(list + used, sizeof(list) - used, "%s%u %s",
						 used ? ", " : "", g, word_for(activity->gpus[g]));
	}
	return alloc_format("  GPUs: %.200s\n%.*s", used ? list : "none", HANG_REPORT_PROCESS_BYTES,
			    processes);
}

void hang_report_add(struct hang_report *report, const char *node, const struct activity *activity,
		     uint32_t gpus, const char *processes)
{
	char *text = describe_node(activity, gpus, processes);
	uint32_t i = 0;

	while (i < report->count && strcmp(report->groups[i].text, text) != 0)
		i++;
	if (i == report->count && i < HANG_REPORT_MOST_GROUPS)
		report->groups[report->count++].text = alloc_string(text);
	if (i < report->count)
		names_add(&report->groups[i].nodes, node);
	else
		report->left_out++;
	free(text);
}

static int by_size(const void *left, const void *right)
{
	const struct hang_group *a = left, *b = right;

	return compare_u64(a->nodes.count, b->nodes.count);
}

char *hang_report_text(struct hang_report *report)
{
	char *text = NULL;
	size_t size = 0;
	FILE *file = open_memstream(&text, &size);

	if (!file)
		abort();
	qsort(report->groups, report->count, sizeof(*report->groups), by_size);
	for (struct hang_group *group = report->groups; group < report->groups + report->count;
	     group++) {
		names_sort(&group->nodes);

		char *nodes = names_compress(group->nodes.name, group->nodes.count);

		fprintf(file, "\n%.200s (%u %s)\n%s", nodes, group->nodes.count,
			group->nodes.count == 1 ? "node" : "nodes", group->text);
		free(nodes);
	}
	if (report->left_out)
		fprintf(file, "\n%u more nodes look different again, and are left out.\n",
			report->left_out);
	fclose(file);
	return text;
}

void hang_report_clear(struct hang_report *report)
{
	for (uint32_t i = 0; i < report->count; i++) {
		free(report->groups[i].text);
		names_clear(&report->groups[i].nodes);
	}
	*report = (struct hang_report){0};
}
