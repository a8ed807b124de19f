COMMON_FILES = \
	common/advice.c \
	common/advice.h \
	common/alloc.c \
	common/alloc.h \
	common/blocks.c \
	common/blocks.h \
	common/cluster.c \
	common/cluster.h \
	common/conffile.c \
	common/conffile.h \
	common/config.c \
	common/config.h \
	common/diag.c \
	common/diag.h \
	common/environment.h \
	common/failover.c \
	common/failover.h \
	common/file.c \
	common/file.h \
	common/fill.c \
	common/fill.h \
	common/json.c \
	common/json.h \
	common/names.c \
	common/names.h \
	common/number.h \
	common/plan.c \
	common/plan.h \
	common/platform.c \
	common/platform.h \
	common/record.c \
	common/record.h \
	common/replan.c \
	common/replan.h \
	common/report.c \
	common/report.h \
	common/reserve.c \
	common/reserve.h \
	common/roles.c \
	common/roles.h \
	common/sizing.c \
	common/sizing.h \
	common/survey.c \
	common/survey.h

# Hidden, so that none of these names can stand in for one of Slurm's.
noinst_LTLIBRARIES += common/libcommon.la
common_libcommon_la_SOURCES = $(COMMON_FILES)
common_libcommon_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
common_libcommon_la_LIBADD = $(JSON_C_LIBS)
