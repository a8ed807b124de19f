/* prep/nvl72_failover: Slurm's entry points. Outside slurmctld it does nothing. */
#include "plugins/failover/state.h"

#include <src/interfaces/prep.h>
#include <stdlib.h>

#include "common/slurm/plugin_dir.h"
#include "plugins/failover/advice.h"
#include "plugins/failover/recognise.h"
#include "plugins/failover/replay.h"
#include "plugins/failover/step_kill.h"
#include "plugins/failover/store.h"
#include "plugins/failover/worker.h"

const char plugin_name[] = "NVL72 failover plugin";
const char plugin_type[] = "prep/nvl72_failover";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

static bool started;

/* slurmctld holds its locks until it has read its state; the worker is then first in line. */
static void racks_loaded(void)
{
	if (!started) {
		store_start(worker_wake);
		worker_start();
		advice_start(worker_wake);
		started = true;
	}
	advice_repeat();
	replay_prepare();
	worker_wake();
}

/* This plugin is loaded before the topology. */
static bool has_rack_model(void)
{
	char *yaml = get_extra_conf_path("topology.yaml");
	bool ours = plugin_dir_has_rack_model(slurm_conf.plugindir, slurm_conf.topology_plugin,
					      RELEASE_HAS_TOPOLOGY_YAML && access(yaml, F_OK) == 0);

	xfree(yaml);
	return ours;
}

int init(void)
{
	if (!running_in_slurmctld())
		return SLURM_SUCCESS;
	if (!has_rack_model())
		error("nvl72: no job will fail over: prep/nvl72_failover needs "
		      "TopologyPlugin=topology/nvl72, or PluginDir for topology.yaml; run 'srack "
		      "check'");
	racks_get()->failover.racks_loaded = racks_loaded;
	racks_get()->failover.list_holds = failovers_list_holds;
	racks_get()->failover.add_vacancies = failovers_add_vacancies;
	step_kill_start();
	return SLURM_SUCCESS;
}

void fini(void)
{
	racks_get()->failover.racks_loaded = NULL;
	racks_get()->failover.list_holds = NULL;
	racks_get()->failover.add_vacancies = NULL;
	step_kill_stop();
	if (started) {
		advice_stop();
		worker_stop();
		store_stop();
	}
}

int prep_p_epilog_slurmctld(job_record_t *job, bool *async)
{
	*async = false;
	if (started && recognise_ending(job))
		worker_wake();
	return SLURM_SUCCESS;
}

void prep_p_required(prep_call_type_t type, bool *required)
{
	*required = type == PREP_EPILOG_SLURMCTLD && running_in_slurmctld();
}

void prep_p_register_callbacks(prep_callbacks_t *callbacks)
{
	(void)callbacks;
}

int prep_p_prolog_slurmctld(job_record_t *job, bool *async)
{
	(void)job;
	*async = false;
	return SLURM_SUCCESS;
}

int prep_p_prolog(job_env_t *job, slurm_cred_t *credential)
{
	(void)job;
	(void)credential;
	return SLURM_SUCCESS;
}

int prep_p_epilog(job_env_t *job, slurm_cred_t *credential)
{
	(void)job;
	(void)credential;
	return SLURM_SUCCESS;
}
