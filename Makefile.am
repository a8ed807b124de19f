ACLOCAL_AMFLAGS = -I m4

# Slurm's internal headers bring their own config.h, with its own PACKAGE_* macros.
DEFS = -D_GNU_SOURCE -DNVL72_VERSION=\"$(PACKAGE_VERSION)\"
AM_CPPFLAGS = -I$(top_srcdir) $(SLURM_CPPFLAGS) $(JSON_C_CFLAGS) $(LINK_CFLAGS) $(YAML_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes -Wformat-security $(WERROR)

noinst_LTLIBRARIES =
pkglib_LTLIBRARIES =
bin_PROGRAMS =
CLEANFILES = $(unit_DATA) $(completion_DATA)
EXTRA_DIST = lab debian tests .ci .clang-format .clang-tidy .flake8 etc/srack.bash etc/srackd.service.in

dist_man_MANS = man/srack.1 man/nvl72.conf.5 man/slurm-nvl72.7 man/prep_nvl72_power.8 \
	man/spank_nvl72.8 man/srackd.8
dist_doc_DATA = docs/architecture.md docs/benchmarks.md docs/checkpoints.md docs/install.md docs/lab.md \
	docs/limits.md docs/runbook.md docs/switching.md docs/testing.md docs/dimming.svg docs/policies.svg
examplesdir = $(docdir)/examples
dist_examples_DATA = etc/nvl72.conf.example etc/plugstack.conf.example etc/slurm.conf.example \
	etc/topology.conf.example etc/topology.yaml.example etc/prometheus-rules.yml etc/grafana-dashboard.json

unitdir = $(prefix)/lib/systemd/system
unit_DATA = srackd.service
srackd.service: etc/srackd.service.in Makefile
	$(AM_V_GEN)sed 's|@sbindir[@]|$(sbindir)|' $(srcdir)/etc/srackd.service.in >$@

completiondir = $(datadir)/bash-completion/completions
completion_DATA = srack
srack: etc/srack.bash
	$(AM_V_GEN)cp $(srcdir)/etc/srack.bash $@

# Debian packages for the installed Slurm, in the build folder.
.PHONY: deb
deb: distdir
	cd $(distdir) && SLURM_SOURCE='$(SLURM_SOURCE)' MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign
	rm -rf $(distdir)

include common/common.mk
include plugins/plugins.mk
include tools/tools.mk
include tests/tests.mk
