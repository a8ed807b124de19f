/* srack check: would slurmctld start on these files, and do what the site expects? */
#include <stdio.h>
#include <stdlib.h>

#include "common/base/file.h"
#include "common/base/json.h"
#include "common/config/topology_file.h"
#include "common/power/tree.h"
#include "common/slurm/release.h"
#include "tools/srack/check/contact.h"
#include "tools/srack/check/hindrances.h"
#include "tools/srack/check/install.h"
#include "tools/srack/check/reorder.h"
#include "tools/srack/cli/command.h"

struct totals {
	uint32_t racks, reserve_racks, nodes, spare_nodes, other_nodes;
};

static struct totals count(const struct site *site, const struct cluster *cluster)
{
	struct totals totals = {.racks = cluster->rack_count, .nodes = cluster->nodes.count};
	struct name_index *in_racks = name_index_create(&cluster->nodes);

	for (uint32_t p = 0; p < cluster->pool_count; p++)
		totals.reserve_racks += cluster->pools[p].reserve_racks;
	for (uint32_t r = 0; r < cluster->rack_count; r++)
		totals.spare_nodes += cluster->racks[r].node_count - cluster->racks[r].slice_nodes;
	for (uint32_t n = 0; n < site->nodes.count; n++)
		totals.other_nodes += name_index_find(in_racks, site->nodes.name[n]) < 0;
	name_index_destroy(in_racks);
	return totals;
}

/* A partition may yet be created with scontrol, so this is no error. */
static void check_partitions(const struct site *site, const struct name_setting *setting,
			     struct diag *diag)
{
	for (uint32_t i = 0; i < setting->names.count; i++) {
		if (!names_contain(&site->partitions, setting->names.name[i]))
			diag_warn_at(diag, setting->at, "slurm.conf has no partition named %.80s",
				     setting->names.name[i]);
	}
}

static void check_power(const struct site *site, const struct cluster *cluster,
			const struct config *config, struct findings *findings)
{
	struct power_tree *tree = power_tree_create(cluster, config, &findings->diag);
	bool has_limit = false;

	findings_require(findings, tree);
	for (uint32_t d = 0; tree && d < tree->count; d++)
		has_limit |= tree->devices[d].limit_w > 0;
	for (uint32_t n = cluster->nodes.count; tree && n < tree->nodes.count; n++) {
		if (name_index_find(site->node_index, tree->nodes.name[n]) >= 0)
			continue;
		diag_warn_at(&findings->diag, tree->devices[tree->feeds[n].device].rule->at,
			     "slurm.conf has no node named %.80s", tree->nodes.name[n]);
		break;
	}
	if (has_limit && !slurm_conf_file_lists_plugin(site, "PrEpPlugins", "nvl72_power"))
		diag_warn_at(
			&findings->diag, slurm_conf_file_origin(site, "PrEpPlugins"),
			"without nvl72_power in PrEpPlugins, nothing keeps to the power limits "
			"of nvl72.conf");
	power_tree_destroy(tree);
}

static struct totals check_racks(const struct site *site, const char *slurm_conf,
				 struct findings *findings)
{
	const char *cluster_name = slurm_conf_file_value(site, "ClusterName", NULL);
	char *topology_path = topology_file_beside(slurm_conf);
	char *config_path = file_beside(slurm_conf, "nvl72.conf");
	struct diag *diag = &findings->diag;
	struct cluster *cluster = NULL;
	struct totals totals = {0};
	struct blocks *blocks =
		topology_file_read(topology_path, cluster_name, RELEASE_HAS_TOPOLOGY_YAML, diag);

	findings_require(findings, blocks);

	struct config *config = config_read(config_path, cluster_name, diag);

	findings_require(findings, config);
	if (config) {
		check_partitions(site, &config->full_rack_partitions, diag);
		check_partitions(site, &config->lend_partitions, diag);
		if (config->lend_partitions.names.count &&
		    !slurm_conf_file_lists_plugin(site, "PrEpPlugins", "nvl72_failover"))
			diag_warn_at(
				diag, config->lend_partitions.at,
				"without nvl72_failover in PrEpPlugins, nothing is lent: jobs of "
				"LendPartitions are ordinary ones");
	}
	if (blocks && config) {
		cluster = cluster_create(blocks, config, slurm_conf_file_directory(site), diag);
		findings_require(findings, cluster);
	}
	if (cluster) {
		totals = count(site, cluster);
		check_power(site, cluster, config, findings);
		hindrances_check(site, cluster, diag);
		reorder_check(site, blocks, install_has_rack_model(site), diag);
	}
	cluster_destroy(cluster);
	config_destroy(config);
	blocks_destroy(blocks);
	free(config_path);
	free(topology_path);
	return totals;
}

static void put_texts(json_object *root, const char *key, const struct names *texts)
{
	json_object *array = json_put_array(root, key);

	for (uint32_t i = 0; i < texts->count; i++)
		json_object_array_add(array, json_object_new_string(texts->name[i]));
}

static void print_json(const struct findings *findings, struct totals totals,
		       const struct contact *contact)
{
	json_object *root = json_object_new_object();

	json_put_bool(root, "ok", !findings->errors.count);
	put_texts(root, "errors", &findings->errors);
	put_texts(root, "warnings", &findings->warnings);
	json_put_int(root, "racks", totals.racks);
	json_put_int(root, "reserve_racks", totals.reserve_racks);
	json_put_int(root, "nodes", totals.nodes);
	json_put_int(root, "spare_nodes", totals.spare_nodes);
	json_put_int(root, "other_nodes", totals.other_nodes);
	json_put_bool(root, "linked", contact->linked);
	json_put_names(root, "unheard_nodes", contact->unheard.name, contact->unheard.count);
	command_print_json(root);
}

static void print_text(const struct findings *findings, struct totals totals,
		       const struct contact *contact)
{
	for (uint32_t i = 0; i < findings->errors.count; i++)
		printf("error: %s\n", findings->errors.name[i]);
	for (uint32_t i = 0; i < findings->warnings.count; i++)
		printf("warning: %s\n", findings->warnings.name[i]);
	if (totals.racks)
		printf("Racks: %u, %u in reserve. Nodes: %u in racks, %u of them spares; %u "
		       "outside.\n",
		       totals.racks, totals.reserve_racks, totals.nodes, totals.spare_nodes,
		       totals.other_nodes);
	if (findings->errors.count)
		puts("Not ready: mend the errors before restarting slurmctld.");
	else if (!contact->linked)
		puts("slurmctld can start, but no fault is acted on until srackd answers.");
	else if (findings->warnings.count)
		puts("Ready, but see the warnings.");
	else
		puts("Ready.");
}

static int run_check(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {COMMON_OPTIONS};
	struct findings findings;
	struct totals totals = {0};
	struct contact contact = {0};
	bool json = false;

	command_next_option(command, argc, argv, options, &json);
	if (argc - optind > 1)
		return command_fail(EXIT_USAGE, "give at most one file, the slurm.conf to check");

	const char *path = optind < argc ? argv[optind] : slurm_conf_file_default_path();

	findings_init(&findings);

	struct site *site = slurm_conf_file_read(path, &findings.diag);

	findings_require(&findings, site);
	if (site) {
		totals = check_racks(site, path, &findings);
		install_check(site, &findings);
	}
	/* Slurm's library would exit on the same errors. */
	if (site && !findings.errors.count)
		contact = contact_check(site, &findings);
	hindrances_check_imex(&contact.imex_waits, &findings.diag);
	if (json)
		print_json(&findings, totals, &contact);
	else
		print_text(&findings, totals, &contact);

	int status = findings.errors.count ? EXIT_FAILURE : EXIT_SUCCESS;

	slurm_conf_file_destroy(site);
	findings_clear(&findings);
	names_clear(&contact.unheard);
	names_clear(&contact.imex_waits);
	return status;
}

const struct command check_command = {
	"check",
	"check the configuration and the installation, before a restart",
	"Usage: srack check [--json] [SLURM_CONF]\n\n"
	"Reads slurm.conf, and the topology file and nvl72.conf beside it, as slurmctld will, and\n"
	"loads the plugins that they name. Then it tries the link to srackd, and names the nodes\n"
	"that srackd does not hear. It needs no controller, and exits with 1 on an error.\n",
	run_check,
};
