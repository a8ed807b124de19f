#include "tools/srack/check/install.h"

#include <dlfcn.h>
#include <slurm/slurm_version.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/number.h"
#include "common/config/topology_file.h"
#include "common/slurm/plugin_dir.h"
#include "common/slurm/release.h"

/* The surviving nodes of a job whose srun died take up to 130 s to give up on it. */
#define SAFE_UNKILLABLE_S 180

static char *find_plugin(const struct site *site, const char *file)
{
	return plugin_dir_find(slurm_conf_file_plugin_dirs(site), file, 0);
}

/* Loads the file without starting it. Returns the Slurm version it was built for; 0 on an error. */
static uint32_t plugin_version(const struct site *site, const char *file, bool stock,
			       struct diag *diag)
{
	struct origin at = slurm_conf_file_origin(site, "PluginDir");
	const char *folders = slurm_conf_file_plugin_dirs(site);
	char *path = stock ? plugin_dir_find_stock(folders, file) : find_plugin(site, file);

	if (!path) {
		diag_fail_at(diag, at, "%s is not in PluginDir (%s)", file, folders);
		return 0;
	}

	void *plugin = dlopen(path, RTLD_LAZY);
	const uint32_t *symbol = plugin ? dlsym(plugin, "plugin_version") : NULL;
	uint32_t version = symbol ? *symbol : 0;

	if (!plugin)
		diag_fail_at(diag, at, "%s does not load: %s", file, dlerror());
	else if (!version)
		diag_fail_at(diag, at, "%s is not a Slurm plugin", path);
	if (plugin)
		dlclose(plugin);
	free(path);
	return version;
}

static void check_plugin(const struct site *site, const char *file, uint32_t slurm,
			 struct findings *findings)
{
	uint32_t own = plugin_version(site, file, false, &findings->diag);

	findings_require(findings, own);
	if (own && slurm && own != slurm)
		findings_require(
			findings,
			diag_fail_at(&findings->diag, slurm_conf_file_origin(site, "PluginDir"),
				     "%s was built for Slurm %u.%02u.%u and this is %u.%02u.%u; "
				     "build it again",
				     file, SLURM_VERSION_MAJOR(own), SLURM_VERSION_MINOR(own),
				     SLURM_VERSION_MICRO(own), SLURM_VERSION_MAJOR(slurm),
				     SLURM_VERSION_MINOR(slurm), SLURM_VERSION_MICRO(slurm)));
}

bool install_has_rack_model(const struct site *site)
{
	char *file = topology_file_beside(site->file->paths.name[0]);
	bool ours = plugin_dir_has_rack_model(slurm_conf_file_plugin_dirs(site),
					      slurm_conf_file_value(site, "TopologyPlugin", NULL),
					      topology_file_is_yaml(file));

	free(file);
	return ours;
}

static void check_topology(const struct site *site, uint32_t slurm, struct findings *findings)
{
	struct diag *diag = &findings->diag;
	char *file = topology_file_beside(site->file->paths.name[0]);
	char *yaml = file_beside(file, "topology.yaml");

	if (topology_file_is_yaml(file)) {
		if (!install_has_rack_model(site))
			findings_add_error(
				findings, slurm_conf_file_origin(site, "PluginDir"),
				"with a topology.yaml, PluginDir must start with " YAML_PLUGIN_DIR);
		check_plugin(site, "topology_block.so", slurm, findings);
	} else {
		if (!install_has_rack_model(site))
			findings_add_error(findings, slurm_conf_file_origin(site, "TopologyPlugin"),
					   "set TopologyPlugin=topology/nvl72");
		check_plugin(site, "topology_nvl72.so", slurm, findings);
		if (access(yaml, F_OK) == 0)
			diag_warn_at(diag, (struct origin){yaml, 0},
				     "Slurm reads this file only from 25.05 on");
	}
	check_plugin(site, "topology_" RELEASE_FLAT_PLUGIN ".so", slurm, findings);
	free(yaml);
	free(file);
}

static void check_placement(const struct site *site, uint32_t slurm, struct findings *findings)
{
	struct diag *diag = &findings->diag;

	check_topology(site, slurm, findings);
	if (slurm_conf_file_find(site, "SelectType") &&
	    !slurm_conf_file_lists_plugin(site, "SelectType", "cons_tres"))
		findings_add_error(findings, slurm_conf_file_origin(site, "SelectType"),
				   "only SelectType=select/cons_tres asks the topology plugin "
				   "where jobs go; with any other, no spares are kept");
	if (slurm_conf_file_lists_plugin(site, "JobSubmitPlugins", "nvl72"))
		check_plugin(site, "job_submit_nvl72.so", slurm, findings);
	else
		diag_warn_at(diag, slurm_conf_file_origin(site, "JobSubmitPlugins"),
			     "without nvl72 in JobSubmitPlugins, users are not told why a job is "
			     "refused");
}

static void check_teardown(const struct site *site, uint32_t slurm, struct findings *findings)
{
	struct diag *diag = &findings->diag;
	struct origin at = slurm_conf_file_origin(site, "TaskPlugin");
	uint32_t unkillable_s = 0;
	const char *drains = "";

	if (slurm_conf_file_lists_plugin(site, "TaskPlugin", "nvl72")) {
		check_plugin(site, "task_nvl72.so", slurm, findings);
		if (slurm_conf_file_lists_plugin(site, "TaskPlugin", "none"))
			findings_add_error(findings, at,
					   "with task/none in TaskPlugin, Slurm drops the whole "
					   "list; leave it out");
		return;
	}
	parse_u32(slurm_conf_file_value(site, "UnkillableStepTimeout", ""), UINT32_MAX,
		  &unkillable_s);
	if (unkillable_s < SAFE_UNKILLABLE_S)
		drains = ", and drains healthy nodes unless UnkillableStepTimeout=180";
	diag_warn_at(diag, at,
		     "without nvl72 in TaskPlugin, failing over from a dead node takes minutes%s",
		     drains);
}

static void check_failover(const struct site *site, uint32_t slurm, struct findings *findings)
{
	struct diag *diag = &findings->diag;
	struct origin at = slurm_conf_file_origin(site, "PrEpPlugins");

	if (!slurm_conf_file_lists_plugin(site, "PrEpPlugins", "nvl72_failover")) {
		diag_warn_at(diag, at, "without nvl72_failover in PrEpPlugins, no job fails over");
		return;
	}
	check_plugin(site, "prep_nvl72_failover.so", slurm, findings);
	if (!slurm_conf_file_lists_plugin(site, "PrEpPlugins", "script"))
		diag_warn_at(diag, at,
			     "without script in PrEpPlugins, no Prolog or Epilog runs; write "
			     "PrEpPlugins=script,nvl72_failover");
	if (!slurm_conf_file_find(site, "Epilog"))
		diag_warn_at(diag, slurm_conf_file_origin(site, "Epilog"),
			     "without an Epilog, a second dead node can delay a failover by 20 s; "
			     "Epilog=/bin/true is enough");
	if (strcmp(slurm_conf_file_value(site, "JobRequeue", "1"), "0") == 0)
		diag_warn_at(diag, slurm_conf_file_origin(site, "JobRequeue"),
			     "with JobRequeue=0, only jobs submitted with --requeue fail over");
	check_teardown(site, slurm, findings);
}

/* Whether a line names the plugin, or includes other files, which may. */
static bool may_load_spank(const char *plugstack)
{
	char *lines = alloc_string(plugstack), *rest = NULL;
	bool may = false;

	for (char *line = strtok_r(lines, "\n", &rest); line && !may;
	     line = strtok_r(NULL, "\n", &rest)) {
		line[strcspn(line, "#")] = '\0';
		may = strstr(line, "spank_nvl72.so") || strcasestr(line, "include");
	}
	free(lines);
	return may;
}

static void check_spank(const struct site *site, uint32_t slurm, struct findings *findings)
{
	const char *named = slurm_conf_file_value(site, "PlugStackConfig", "plugstack.conf");
	char *path = file_beside(site->file->paths.name[0], named);
	char *text = file_read(path, 1, &(size_t){0}, NOWHERE, &(struct diag){0});
	char *plugin = find_plugin(site, "spank_nvl72.so");

	if (!text || !may_load_spank(text))
		diag_warn_at(&findings->diag, (struct origin){path, 0},
			     "without 'required spank_nvl72.so', no Xid is noticed and no job is "
			     "asked for a checkpoint");
	else if (plugin)
		check_plugin(site, "spank_nvl72.so", slurm, findings);
	free(plugin);
	free(text);
	free(path);
}

void install_check(const struct site *site, struct findings *findings)
{
	uint32_t slurm = plugin_version(site, "topology_block.so", true, &findings->diag);

	findings_require(findings, slurm);
	check_placement(site, slurm, findings);
	check_failover(site, slurm, findings);
	check_spank(site, slurm, findings);
	if (slurm_conf_file_lists_plugin(site, "PrEpPlugins", "nvl72_power"))
		check_plugin(site, "prep_nvl72_power.so", slurm, findings);
}
