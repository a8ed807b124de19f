ACLOCAL_AMFLAGS = -I m4

# Slurm's internal headers bring their own config.h, with its own PACKAGE_* macros.
DEFS = -D_GNU_SOURCE -DNVL72_VERSION=\"$(PACKAGE_VERSION)\"
AM_CPPFLAGS = -I$(top_srcdir) $(SLURM_CPPFLAGS) $(JSON_C_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes -Wformat-security $(WERROR)

noinst_LTLIBRARIES =
pkglib_LTLIBRARIES =
bin_PROGRAMS =
EXTRA_DIST = lab docs tests .ci .clang-format .clang-tidy

dist_man_MANS = man/srack.1 man/nvl72.conf.5 man/slurm-nvl72.7
examplesdir = $(docdir)/examples
dist_examples_DATA = etc/nvl72.conf.example etc/slurm.conf.example etc/topology.conf.example

include common/common.mk
include plugins/plugins.mk
include tools/tools.mk
include tests/tests.mk
