#include "tools/srack/check/reorder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/racks/rank_order.h"
#include "common/slurm/libslurm.h"
#include "tools/srack/check/child.h"

#define PATIENCE_S 5
#define MAX_LISTED_JOBS 10

/* Writes "ID NODES" for each job that has nodes. */
static bool list_jobs(int fd)
{
	job_info_msg_t *jobs = NULL;

	if (slurm_load_jobs(0, &jobs, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
		return false;
	for (const job_info_t *job = jobs->job_array; job < jobs->job_array + jobs->record_count;
	     job++) {
		uint32_t state = job->job_state & JOB_STATE_BASE;

		if (job->nodes && (state == JOB_RUNNING || state == JOB_SUSPENDED))
			dprintf(fd, "%u %s\n", job->job_id, job->nodes);
	}
	return true;
}

static bool is_in_order(const char *node_list, const struct name_index *index, const uint32_t *keys)
{
	struct names nodes = {0};
	uint32_t last = 0;
	bool in_order = true;

	names_expand(&nodes, node_list);
	for (uint32_t i = 0; in_order && i < nodes.count; i++) {
		int32_t n = name_index_find(index, nodes.name[i]);

		if (n < 0)
			continue;
		in_order = keys[n] >= last;
		last = keys[n];
	}
	names_clear(&nodes);
	return in_order;
}

static void warn_of_reordering(uint32_t jobs, const char *listed, struct diag *diag)
{
	const char *plural = jobs > 1 ? "s" : "";
	const char *them = jobs > 1 ? "them" : "it";
	const char *more = jobs > MAX_LISTED_JOBS ? ", ..." : "";

	diag_warn(diag,
		  "a restart or reconfigure now would reorder the ranks of the later steps "
		  "of %u running job%s (%s%s); let %s end first",
		  jobs, plural, listed, more, them);
}

/* Returns false if slurmctld did not answer. */
static bool warn_of_jobs(const struct site *site, const uint32_t *keys, struct diag *diag)
{
	char listed[MAX_LISTED_JOBS * sizeof(", 4294967295")] = "", *rest = NULL;
	char *listing = child_ask(site, PATIENCE_S, list_jobs);
	uint32_t count = 0;

	if (!listing)
		return false;
	for (char *line = strtok_r(listing, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		char *nodes = NULL;
		unsigned long id = strtoul(line, &nodes, 10);

		if (!is_in_order(nodes + 1, site->node_index, keys) && count++ < MAX_LISTED_JOBS)
			sprintf(listed + strlen(listed), "%s%u", *listed ? ", " : "", (uint32_t)id);
	}
	free(listing);
	if (count)
		warn_of_reordering(count, listed, diag);
	return true;
}

static bool same_order(const uint32_t *gathered, uint32_t count)
{
	uint32_t *by_place = alloc_array(count, sizeof(*by_place));
	bool same = true;

	for (uint32_t n = 0; n < count; n++)
		by_place[gathered[n] & UINT16_MAX] = gathered[n];
	for (uint32_t place = 1; place < count; place++)
		same &= by_place[place - 1] < by_place[place];
	free(by_place);
	return same;
}

void reorder_check(const struct site *site, const struct blocks *blocks, bool gathers,
		   struct diag *diag)
{
	/* Slurm's plugin then ranks the nodes, with or without the suite. */
	if (RELEASE_HAS_TOPOLOGY_YAML &&
	    strcasestr(slurm_conf_file_value(site, "TopologyParam", ""), "AsNodeRank"))
		return;

	uint32_t *gathered = rank_order_keys(&site->nodes, blocks),
		 *named = rank_order_keys(&site->nodes, NULL);

	/* Where each rack's nodes are together by name, a switch changes nothing. */
	if (!same_order(gathered, site->nodes.count) &&
	    !warn_of_jobs(site, gathers ? gathered : named, diag))
		diag_warn(diag,
			  "slurmctld does not answer; a switch from or to topology/block reorders "
			  "the ranks of running jobs that span racks, since the racks' node names "
			  "interleave");
	free(gathered);
	free(named);
}
