bin_PROGRAMS += tools/srack/srack
tools_srack_srack_SOURCES = \
	$(LIVE_FILES) \
	$(TOPOLOGY_FILES) \
	tools/srack/check.c \
	tools/srack/checkpoint.c \
	tools/srack/command.c \
	tools/srack/command.h \
	tools/srack/comparison.c \
	tools/srack/comparison.h \
	tools/srack/daemon.c \
	tools/srack/daemon.h \
	tools/srack/findings.c \
	tools/srack/findings.h \
	tools/srack/history.c \
	tools/srack/install.c \
	tools/srack/install.h \
	tools/srack/layout.c \
	tools/srack/layout.h \
	tools/srack/main.c \
	tools/srack/plan.c \
	tools/srack/power.c \
	tools/srack/question.c \
	tools/srack/question.h \
	tools/srack/reorder.c \
	tools/srack/reorder.h \
	tools/srack/retire.c \
	tools/srack/simulate.c \
	tools/srack/site.c \
	tools/srack/site.h \
	tools/srack/size.c \
	tools/srack/status.c \
	tools/srack/why.c
tools_srack_srack_CFLAGS = $(AM_CFLAGS) -DYAML_PLUGIN_DIR='"$(yamldir)"'
tools_srack_srack_LDADD = common/libsim.la common/liblink.la common/libcommon.la $(YAML_LIBS) $(SLURM_LIBS)

sbin_PROGRAMS = tools/srackd/srackd
tools_srackd_srackd_SOURCES = \
	$(LIVE_FILES) \
	tools/srackd/agents.c \
	tools/srackd/agents.h \
	tools/srackd/checkpoints.c \
	tools/srackd/checkpoints.h \
	tools/srackd/commands.c \
	tools/srackd/commands.h \
	tools/srackd/deferred.c \
	tools/srackd/deferred.h \
	tools/srackd/exits.c \
	tools/srackd/exits.h \
	tools/srackd/exposition.c \
	tools/srackd/exposition.h \
	tools/srackd/incidents.c \
	tools/srackd/incidents.h \
	tools/srackd/journal.c \
	tools/srackd/journal.h \
	tools/srackd/listings.c \
	tools/srackd/listings.h \
	tools/srackd/log.c \
	tools/srackd/log.h \
	tools/srackd/main.c \
	tools/srackd/meters.c \
	tools/srackd/meters.h \
	tools/srackd/metrics.c \
	tools/srackd/metrics.h \
	tools/srackd/moves.c \
	tools/srackd/moves.h \
	tools/srackd/orders.c \
	tools/srackd/orders.h \
	tools/srackd/poll.c \
	tools/srackd/poll.h \
	tools/srackd/power.c \
	tools/srackd/power.h \
	tools/srackd/power_jobs.c \
	tools/srackd/power_jobs.h \
	tools/srackd/power_listing.c \
	tools/srackd/power_listing.h \
	tools/srackd/power_nodes.c \
	tools/srackd/power_nodes.h \
	tools/srackd/power_overrides.c \
	tools/srackd/power_overrides.h \
	tools/srackd/power_state.c \
	tools/srackd/power_state.h \
	tools/srackd/primary.c \
	tools/srackd/primary.h \
	tools/srackd/priorities.c \
	tools/srackd/priorities.h \
	tools/srackd/returns.c \
	tools/srackd/returns.h \
	tools/srackd/runs.c \
	tools/srackd/runs.h \
	tools/srackd/server.c \
	tools/srackd/server.h \
	tools/srackd/silence.c \
	tools/srackd/silence.h \
	tools/srackd/tasks.c \
	tools/srackd/tasks.h \
	tools/srackd/verdicts.c \
	tools/srackd/verdicts.h \
	tools/srackd/world.c \
	tools/srackd/world.h
tools_srackd_srackd_CFLAGS = $(AM_CFLAGS) $(EVENT_CFLAGS) $(CURL_CFLAGS)
tools_srackd_srackd_LDADD = common/liblink.la common/libcommon.la $(EVENT_LIBS) $(CURL_LIBS) $(SLURM_LIBS)
