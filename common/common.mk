COMMON_FILES = \
	common/advice.c \
	common/advice.h \
	common/alloc.c \
	common/alloc.h \
	common/blocks.c \
	common/blocks.h \
	common/checkpoint.c \
	common/checkpoint.h \
	common/clock.h \
	common/cluster.c \
	common/cluster.h \
	common/conffile.c \
	common/conffile.h \
	common/config.c \
	common/config.h \
	common/config_keys.c \
	common/config_keys.h \
	common/diag.c \
	common/diag.h \
	common/dimmer.c \
	common/dimmer.h \
	common/duration.c \
	common/duration.h \
	common/environment.h \
	common/explain.c \
	common/explain.h \
	common/failover.c \
	common/failover.h \
	common/file.c \
	common/file.h \
	common/fill.c \
	common/fill.h \
	common/inventory.c \
	common/inventory.h \
	common/json.c \
	common/json.h \
	common/lease.c \
	common/lease.h \
	common/ledger.c \
	common/ledger.h \
	common/lending.c \
	common/lending.h \
	common/meter.c \
	common/meter.h \
	common/names.c \
	common/names.h \
	common/number.h \
	common/overrides.c \
	common/overrides.h \
	common/plan.c \
	common/plan.h \
	common/platform.c \
	common/platform.h \
	common/plugin_dir.c \
	common/plugin_dir.h \
	common/power_config.c \
	common/power_config.h \
	common/power_tree.c \
	common/power_tree.h \
	common/random.h \
	common/record.c \
	common/record.h \
	common/release.h \
	common/releases/slurm_24_11.h \
	common/releases/slurm_25_05.h \
	common/releases/slurm_25_11.h \
	common/releases/slurm_26_05.h \
	common/replan.c \
	common/replan.h \
	common/report.c \
	common/report.h \
	common/reserve.c \
	common/reserve.h \
	common/roles.c \
	common/roles.h \
	common/segments.c \
	common/segments.h \
	common/sizing.c \
	common/sizing.h \
	common/sorted.c \
	common/sorted.h \
	common/survey.c \
	common/survey.h \
	common/targets.c \
	common/targets.h \
	common/verdict.c \
	common/verdict.h \
	common/watts.c \
	common/watts.h \
	common/wide.c \
	common/wide.h \
	common/xid.c \
	common/xid.h

# Hidden, so that none of these names can stand in for one of Slurm's.
noinst_LTLIBRARIES += common/libcommon.la
common_libcommon_la_SOURCES = $(COMMON_FILES)
common_libcommon_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
common_libcommon_la_LIBADD = $(JSON_C_LIBS) -ldl -lm

# The link to srackd. It is apart so that slurmctld loads none of its libraries.
LINK_FILES = common/client.c common/client.h common/libslurm.h common/link.c common/link.h
noinst_LTLIBRARIES += common/liblink.la
common_liblink_la_SOURCES = $(LINK_FILES)
common_liblink_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
common_liblink_la_LIBADD = $(LINK_LIBS)

TOPOLOGY_FILES = common/order.c common/order.h common/topology_file.c common/topology_file.h \
	common/topology_yaml.c common/topology_yaml.h
LIVE_FILES = common/live.c common/live.h
NVML_FILES = common/nvml.c common/nvml.h

# The simulator, which only srack and the tests link.
SIM_FILES = \
	common/sim/agenda.c \
	common/sim/agenda.h \
	common/sim/faults.c \
	common/sim/faults.h \
	common/sim/floor.c \
	common/sim/floor.h \
	common/sim/progress.c \
	common/sim/progress.h \
	common/sim/queue.c \
	common/sim/queue.h \
	common/sim/run.c \
	common/sim/run.h \
	common/sim/simulate.c \
	common/sim/simulate.h \
	common/sim/table.c \
	common/sim/table.h \
	common/sim/traces.c \
	common/sim/traces.h
noinst_LTLIBRARIES += common/libsim.la
common_libsim_la_SOURCES = $(SIM_FILES)
common_libsim_la_LIBADD = $(CSV_LIBS)
