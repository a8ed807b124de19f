# The lab's helpers; 'make lab-tools' builds them.
EXTRA_PROGRAMS = tests/lab/keeper
tests_lab_keeper_SOURCES = tests/lab/keeper.c
EXTRA_LTLIBRARIES = tests/lab/loopback_name.la
tests_lab_loopback_name_la_SOURCES = tests/lab/loopback_name.c
tests_lab_loopback_name_la_LDFLAGS = -module -avoid-version -shared -rpath $(abs_builddir)
CLEANFILES = $(EXTRA_PROGRAMS) $(EXTRA_LTLIBRARIES)

.PHONY: lab-tools
lab-tools: $(EXTRA_PROGRAMS) $(EXTRA_LTLIBRARIES)

UNIT_FILES = \
	tests/unit/fixture.c \
	tests/unit/fixture.h \
	tests/unit/test_advice.c \
	tests/unit/test_config.c \
	tests/unit/test_failover.c \
	tests/unit/test_plan.c \
	tests/unit/test_plan_properties.c \
	tests/unit/test_replan.c \
	tests/unit/test_roles.c
UNIT_LIBS = $(CRITERION_LIBS) $(JSON_C_LIBS) $(SLURM_LIBS)
SANITIZE = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

if HAVE_CRITERION
check_PROGRAMS = tests/unit/unit tests/unit/unit_sanitized
TESTS = $(check_PROGRAMS)
tests_unit_unit_SOURCES = $(UNIT_FILES)
tests_unit_unit_LDADD = common/libcommon.la $(UNIT_LIBS)
tests_unit_unit_sanitized_SOURCES = $(UNIT_FILES) $(COMMON_FILES)
tests_unit_unit_sanitized_CFLAGS = $(AM_CFLAGS) $(SANITIZE)
tests_unit_unit_sanitized_LDADD = $(UNIT_LIBS)
endif
