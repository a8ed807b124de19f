plugin_LTLIBRARIES =

# Processes other than slurmctld load the plugins too, and lack its functions: bind them lazily.
LAZY = -Wl,-z,lazy
PLUGIN_FLAGS = -module -avoid-version -shared $(LAZY) \
	-export-symbols-regex '^(plugin_|init$$|fini$$|supports_|job_submit$$|job_modify$$|topology_p_|prep_p_|task_p_)'

# The one state that the slurmctld plugins share.
pkglib_LTLIBRARIES += plugins/libnvl72_racks.la
plugins_libnvl72_racks_la_SOURCES = \
	$(TOPOLOGY_FILES) \
	plugins/slurmctld.h \
	plugins/topology/job_env.c \
	plugins/topology/job_env.h \
	plugins/topology/layout.c \
	plugins/topology/layout.h \
	plugins/topology/racks.c \
	plugins/topology/racks.h \
	plugins/topology/view.c \
	plugins/topology/view.h
plugins_libnvl72_racks_la_CFLAGS = $(AM_CFLAGS) -fno-semantic-interposition
plugins_libnvl72_racks_la_LDFLAGS = -avoid-version $(LAZY) \
	-export-symbols-regex '^(racks|layout|view|job_env)_'
plugins_libnvl72_racks_la_LIBADD = common/libcommon.la $(YAML_LIBS)
CONTROLLER_LIBS = plugins/libnvl72_racks.la common/libcommon.la

noinst_LTLIBRARIES += plugins/libtopology.la
plugins_libtopology_la_SOURCES = \
	plugins/topology/backfill.c \
	plugins/topology/backfill.h \
	plugins/topology/entry.h \
	plugins/topology/entry_24_11.c \
	plugins/topology/entry_25_05.c \
	plugins/topology/entry_25_11.c \
	plugins/topology/entry_26_05.c \
	plugins/topology/eval.c \
	plugins/topology/eval.h \
	plugins/topology/flat.c \
	plugins/topology/flat.h \
	plugins/topology/placed.c \
	plugins/topology/placed.h \
	plugins/topology/reply.c \
	plugins/topology/reply.h \
	plugins/topology/stock.c \
	plugins/topology/stock.h
TOPOLOGY_LIBS = plugins/libtopology.la $(CONTROLLER_LIBS)

plugin_LTLIBRARIES += plugins/topology_nvl72.la
plugins_topology_nvl72_la_SOURCES = plugins/topology/topology_nvl72.c
plugins_topology_nvl72_la_LDFLAGS = $(PLUGIN_FLAGS)
plugins_topology_nvl72_la_LIBADD = $(TOPOLOGY_LIBS)

# The same under Slurm's own names, in a folder that a site with topology.yaml puts first in PluginDir.
yamldir = $(pkglibdir)/yaml
if HAVE_TOPOLOGY_YAML
yaml_LTLIBRARIES = plugins/topology_block.la plugins/topology_flat.la plugins/topology_tree.la
endif
plugins_topology_block_la_SOURCES = plugins/topology/topology_nvl72.c
plugins_topology_block_la_CFLAGS = $(AM_CFLAGS) -DSTANDS_IN_FOR='"block"'
plugins_topology_block_la_LDFLAGS = $(PLUGIN_FLAGS)
plugins_topology_block_la_LIBADD = $(TOPOLOGY_LIBS)
plugins_topology_flat_la_SOURCES = plugins/topology/topology_nvl72.c
plugins_topology_flat_la_CFLAGS = $(AM_CFLAGS) -DSTANDS_IN_FOR='"flat"'
plugins_topology_flat_la_LDFLAGS = $(PLUGIN_FLAGS)
plugins_topology_flat_la_LIBADD = $(TOPOLOGY_LIBS)
plugins_topology_tree_la_SOURCES = plugins/topology/topology_nvl72.c
plugins_topology_tree_la_CFLAGS = $(AM_CFLAGS) -DSTANDS_IN_FOR='"tree"'
plugins_topology_tree_la_LDFLAGS = $(PLUGIN_FLAGS)
plugins_topology_tree_la_LIBADD = $(TOPOLOGY_LIBS)

plugin_LTLIBRARIES += plugins/job_submit_nvl72.la
plugins_job_submit_nvl72_la_SOURCES = \
	plugins/topology/job_submit_nvl72.c \
	plugins/topology/refusal.c \
	plugins/topology/refusal.h
plugins_job_submit_nvl72_la_LDFLAGS = $(PLUGIN_FLAGS)
plugins_job_submit_nvl72_la_LIBADD = $(CONTROLLER_LIBS)

plugin_LTLIBRARIES += plugins/prep_nvl72_failover.la
plugins_prep_nvl72_failover_la_SOURCES = \
	plugins/failover/aborter.c \
	plugins/failover/aborter.h \
	plugins/failover/advance.c \
	plugins/failover/advance.h \
	plugins/failover/borrowers.c \
	plugins/failover/borrowers.h \
	plugins/failover/hold.c \
	plugins/failover/hold.h \
	plugins/failover/place.c \
	plugins/failover/place.h \
	plugins/failover/prep_nvl72_failover.c \
	plugins/failover/recall.c \
	plugins/failover/recall.h \
	plugins/failover/recognise.c \
	plugins/failover/recognise.h \
	plugins/failover/replay.c \
	plugins/failover/replay.h \
	plugins/failover/restart.c \
	plugins/failover/restart.h \
	plugins/failover/state.c \
	plugins/failover/state.h \
	plugins/failover/store.c \
	plugins/failover/store.h \
	plugins/failover/teardown.c \
	plugins/failover/teardown.h \
	plugins/failover/waiting.c \
	plugins/failover/waiting.h \
	plugins/failover/worker.c \
	plugins/failover/worker.h
plugins_prep_nvl72_failover_la_LDFLAGS = $(PLUGIN_FLAGS)
plugins_prep_nvl72_failover_la_LIBADD = $(CONTROLLER_LIBS)

plugin_LTLIBRARIES += plugins/task_nvl72.la
plugins_task_nvl72_la_SOURCES = \
	plugins/failover/task_nvl72.c \
	plugins/failover/unblock.c \
	plugins/failover/unblock.h
plugins_task_nvl72_la_LDFLAGS = $(PLUGIN_FLAGS)

# The threads of the next ones run until their process ends, so they must stay loaded.
RESIDENT = -Wl,-z,nodelete

# What the plugins in slurmd share.
pkglib_LTLIBRARIES += plugins/libnvl72_node.la
plugins_libnvl72_node_la_SOURCES = \
	plugins/node/claims.c \
	plugins/node/claims.h \
	plugins/node/identity.c \
	plugins/node/identity.h \
	plugins/node/thread.h \
	plugins/node/uplink.c \
	plugins/node/uplink.h
plugins_libnvl72_node_la_LDFLAGS = -avoid-version $(LAZY) $(RESIDENT) \
	-export-symbols-regex '^(claims|identity|uplink)_'
plugins_libnvl72_node_la_LIBADD = common/liblink.la common/libcommon.la
NODE_LIBS = plugins/libnvl72_node.la common/liblink.la common/libcommon.la -ldl

plugin_LTLIBRARIES += plugins/spank_nvl72.la
plugins_spank_nvl72_la_SOURCES = \
	$(NVML_FILES) \
	plugins/spank/agent.c \
	plugins/spank/agent.h \
	plugins/spank/confirm_file.c \
	plugins/spank/confirm_file.h \
	plugins/spank/downlink.c \
	plugins/spank/downlink.h \
	plugins/spank/gpus.c \
	plugins/spank/gpus.h \
	plugins/spank/hardware.c \
	plugins/spank/hardware.h \
	plugins/spank/hooks.c \
	plugins/spank/hooks.h \
	plugins/spank/job_vars.c \
	plugins/spank/job_vars.h \
	plugins/spank/kernel_log.c \
	plugins/spank/kernel_log.h \
	plugins/spank/local.c \
	plugins/spank/local.h \
	plugins/spank/options.c \
	plugins/spank/options.h \
	plugins/spank/relay.c \
	plugins/spank/relay.h \
	plugins/spank/settings.c \
	plugins/spank/settings.h \
	plugins/spank/signals.c \
	plugins/spank/signals.h \
	plugins/spank/site_check.c \
	plugins/spank/site_check.h \
	plugins/spank/spank_nvl72.c \
	plugins/spank/stale.c \
	plugins/spank/stale.h \
	plugins/spank/step.c \
	plugins/spank/step.h
plugins_spank_nvl72_la_CFLAGS = $(AM_CFLAGS) $(HWLOC_CFLAGS)
plugins_spank_nvl72_la_LDFLAGS = -module -avoid-version -shared $(LAZY) $(RESIDENT) \
	-export-symbols-regex '^(plugin_|spank_plugin_version$$|slurm_spank_)'
plugins_spank_nvl72_la_LIBADD = $(NODE_LIBS) $(HWLOC_LIBS)

plugin_LTLIBRARIES += plugins/prep_nvl72_power.la
plugins_prep_nvl72_power_la_SOURCES = \
	$(NVML_FILES) \
	plugins/power/agent.c \
	plugins/power/agent.h \
	plugins/power/grace.c \
	plugins/power/grace.h \
	plugins/power/limits.c \
	plugins/power/limits.h \
	plugins/power/memory.c \
	plugins/power/memory.h \
	plugins/power/prep_nvl72_power.c
plugins_prep_nvl72_power_la_LDFLAGS = $(PLUGIN_FLAGS) $(RESIDENT)
plugins_prep_nvl72_power_la_LIBADD = $(NODE_LIBS)

# libtool links the plugins again as it installs them, against the installed library.
INSTALL_PLUGINS = install-pluginLTLIBRARIES install-yamlLTLIBRARIES
$(INSTALL_PLUGINS): install-pkglibLTLIBRARIES
