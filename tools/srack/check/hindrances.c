#include "tools/srack/check/hindrances.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/number.h"
#include "common/health/imex.h"

#define DEFAULT_EPILOG_MSG_US "2000"

/* How long the nodes' reports of their Epilog may be spread out, and what is advised instead. */
#define MOST_SPREAD_US 600000
#define ADVISED_SPREAD_US 410000

static void check_cgroups(const struct site *site, struct diag *diag)
{
	char *path = file_beside(site->file->paths.name[0], "cgroup.conf");
	struct conffile *file = conffile_read(path, NULL, &(struct diag){0});
	const char *harm = "without cgroups, workers that leave their process group, as torchrun's "
			   "do, outlive the old run and delay a failover by a minute";

	if (slurm_conf_file_find(site, "ProctrackType") &&
	    !slurm_conf_file_lists_plugin(site, "ProctrackType", "cgroup"))
		diag_warn_at(diag, slurm_conf_file_origin(site, "ProctrackType"),
			     "%s; write ProctrackType=proctrack/cgroup", harm);
	for (uint32_t i = 0; file && i < file->count; i++) {
		const struct conf_pair *pair = file->lines[i].pairs;

		if (conf_key_is(pair, "CgroupPlugin") && strcasecmp(pair->value, "disabled") == 0)
			diag_warn_at(diag, pair->at, "%s; write CgroupPlugin=autodetect", harm);
	}
	conffile_destroy(file);
	free(path);
}

static void check_epilog_reports(const struct site *site, uint32_t nodes, struct diag *diag)
{
	struct origin at = slurm_conf_file_origin(site, "EpilogMsgTime");
	uint32_t advised_us = max_u32(ADVISED_SPREAD_US / max_u32(nodes, 1), 1), each_us = 1;

	parse_u32(slurm_conf_file_value(site, "EpilogMsgTime", DEFAULT_EPILOG_MSG_US), UINT32_MAX,
		  &each_us);
	if (!each_us)
		diag_warn_at(
			diag, at,
			"with EpilogMsgTime=0, slurmd crashes or uses the default, depending on "
			"its release; write EpilogMsgTime=%u",
			advised_us);
	else if ((uint64_t)each_us * nodes > MOST_SPREAD_US)
		diag_warn_at(
			diag, at,
			"the nodes spread their reports of a run's end, which delays a failover "
			"of %u nodes by %.1f s; write EpilogMsgTime=%u",
			nodes, (double)each_us * nodes / 1e6, advised_us);
}

/* The last, on any line: a partition may have its own. */
static const struct conf_pair *find_suspend_time(const struct site *site)
{
	const struct conf_pair *found = NULL;

	for (uint32_t i = 0; i < site->file->count; i++) {
		const struct conf_line *line = &site->file->lines[i];

		for (const struct conf_pair *pair = line->pairs; pair < line->pairs + line->count;
		     pair++) {
			if (conf_key_is(pair, "SuspendTime") &&
			    isdigit((unsigned char)pair->value[0]))
				found = pair;
		}
	}
	return found;
}

/* A list of nodes, ALL, or the name of a NodeSet with such a list. */
static void add_listed_nodes(const struct site *site, const char *list, struct names *nodes)
{
	struct names named = {0};

	names_expand(&named, list);
	for (uint32_t i = 0; i < named.count; i++) {
		bool is_node = name_index_find(site->node_index, named.name[i]) >= 0;
		const char *members =
			is_node ? NULL : slurm_conf_file_nodes_of(site, "NodeSet", named.name[i]);

		if (!names_expand(nodes, members ? members : named.name[i]))
			break;
	}
	names_clear(&named);
}

/* Nodes with a count, as in n[1-18]:2, may all sleep while that many others have jobs. */
static struct names nodes_kept_awake(const struct site *site)
{
	struct names nodes = {0}, partitions = {0};
	const char *excluded = slurm_conf_file_value(site, "SuspendExcNodes", "");

	if (!strchr(excluded, ':'))
		add_listed_nodes(site, excluded, &nodes);
	names_expand(&partitions, slurm_conf_file_value(site, "SuspendExcParts", ""));
	for (uint32_t p = 0; p < partitions.count && p < site->partitions.count; p++) {
		const char *list =
			slurm_conf_file_nodes_of(site, "PartitionName", partitions.name[p]);

		add_listed_nodes(site, list ? list : "", &nodes);
	}
	names_clear(&partitions);
	return nodes;
}

static void check_power_saving(const struct site *site, const struct cluster *cluster,
			       struct diag *diag)
{
	const struct conf_pair *suspend_time = find_suspend_time(site);

	if (!suspend_time || !slurm_conf_file_find(site, "SuspendProgram"))
		return;

	struct names awake = nodes_kept_awake(site);
	struct name_index *index = name_index_create(&awake);
	char *all = names_compress(cluster->nodes.name, cluster->nodes.count);
	bool may_sleep = false;

	for (uint32_t n = 0; n < cluster->nodes.count; n++)
		may_sleep |= name_index_find(index, cluster->nodes.name[n]) < 0;
	if (may_sleep && name_index_find(index, "ALL") < 0)
		diag_warn_at(diag, suspend_time->at,
			     "power saving switches idle spares off, so a failover would wait for "
			     "one to boot; write SuspendExcNodes=%s",
			     all);
	free(all);
	name_index_destroy(index);
	names_clear(&awake);
}

void hindrances_check(const struct site *site, const struct cluster *cluster, struct diag *diag)
{
	check_cgroups(site, diag);
	check_epilog_reports(site, cluster->nodes.count, diag);
	check_power_saving(site, cluster, diag);
}

void hindrances_check_imex(const struct names *waiting_nodes, struct diag *diag)
{
	char *own = file_read(IMEX_CONFIG, 1, &(size_t){0}, NOWHERE, &(struct diag){0});
	char *nodes = names_compress(waiting_nodes->name, waiting_nodes->count);

	if (waiting_nodes->count || (own && imex_waits_for_ever(own)))
		diag_warn_at(
			diag, (struct origin){IMEX_CONFIG, 0},
			"IMEX waits for ever for a dead node, and may keep the GPU memory that "
			"was shared with it; write " IMEX_GRACE_KEY "=10 on %s",
			waiting_nodes->count ? nodes : "this host");
	free(nodes);
	free(own);
}
