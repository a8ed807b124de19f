dnl Finds the Slurm that the plugins are for: its installation, and its configured source tree,
dnl because no package installs the internal headers. Sets SLURM_SOURCE, SLURM_VERSION,
dnl SLURM_PLUGINS, SLURM_CPPFLAGS and SLURM_LIBS.
AC_DEFUN([NVL72_WITH_SLURM], [
AC_ARG_WITH([slurm],
  [AS_HELP_STRING([--with-slurm=PREFIX], [where Slurm is installed @<:@as its source tree says, or /usr@:>@])])
AC_ARG_ENABLE([untested-slurm],
  [AS_HELP_STRING([--enable-untested-slurm], [accept a Slurm that is newer than the tested ones])])
AC_ARG_WITH([slurm-source],
  [AS_HELP_STRING([--with-slurm-source=DIR], [the configured source tree of that Slurm])],
  [], [AC_MSG_ERROR([give --with-slurm-source=DIR: the plugins need Slurm's internal headers])])

dnl Prints a variable of Slurm's own Makefile.
slurm_makefile_says () {
  echo "nvl72-say: ; @echo \$($[]1)" |
    ${MAKE-make} -s -C "$with_slurm_source" -o Makefile -f Makefile -f - nvl72-say 2>/dev/null
}

dnl Slurm may have been configured in a folder of its own, as for SchedMD's packages.
for dir in "$with_slurm_source" "$with_slurm_source"/obj-*; do
  AS_IF([test -f "$dir/config.h"], [with_slurm_source=`cd "$dir" && pwd`; break])
done
slurm_headers=$with_slurm_source
AS_IF([test ! -f "$slurm_headers/src/slurmctld/slurmctld.h"], [slurm_headers=`slurm_makefile_says abs_top_srcdir`])
AS_IF([test ! -f "$slurm_headers/src/slurmctld/slurmctld.h"],
  [AC_MSG_ERROR([$with_slurm_source is not a Slurm source tree])])
AS_IF([test ! -f "$with_slurm_source/config.h"],
  [AC_MSG_ERROR([run Slurm's own ./configure in $with_slurm_source first])])

AC_MSG_CHECKING([Slurm's version])
slurm_version=`sed -n 's/^#define SLURM_VERSION_STRING "\(.*\)"/\1/p' "$with_slurm_source/config.h"`
AC_MSG_RESULT([$slurm_version])
slurm_tested="24.11, 25.05, 25.11 and 26.05"
AS_CASE([$slurm_version], [24.11.*|25.05.*|25.11.*|26.05.*], [],
  [AS_VERSION_COMPARE([$slurm_version], [26.06],
    [AC_MSG_ERROR([this is Slurm $slurm_version; slurm-nvl72 supports $slurm_tested])])
   AS_IF([test "$enable_untested_slurm" != yes],
    [AC_MSG_ERROR([this is Slurm $slurm_version; slurm-nvl72 is tested with $slurm_tested. To try it all the same, give --enable-untested-slurm])])
   AC_MSG_WARN([Slurm $slurm_version is untested, and is treated as 26.05. The plugins use slurmctld's internals, so run './lab test' on it before a cluster depends on them])])
AM_CONDITIONAL([HAVE_TOPOLOGY_YAML], [test "${slurm_version#24.11.}" = "$slurm_version"])

dnl srack links the library of Slurm's own commands: topology/block loads with no other.
AC_MSG_CHECKING([for libslurmfull])
slurm_own_dir=`slurm_makefile_says pkglibdir`
slurm_prefix=${with_slurm:-/usr}
AS_IF([test -n "$with_slurm"], [AS_CASE([$slurm_own_dir], ["$with_slurm"/*], [], [slurm_own_dir=])])
slurm_arch=`$CC -print-multiarch 2>/dev/null`
slurm_plugin_dir=
for dir in "$slurm_own_dir" "$slurm_prefix/lib/$slurm_arch"/slurm-wlm "$slurm_prefix/lib/$slurm_arch"/slurm \
  "$slurm_prefix"/lib*/slurm "$slurm_prefix"; do
  AS_IF([test -z "$slurm_plugin_dir" && test -f "$dir/libslurmfull.so"],
    [slurm_plugin_dir=`cd "$dir" && pwd`])
done
AS_IF([test -z "$slurm_plugin_dir"],
  [AC_MSG_ERROR([not under $slurm_prefix; give --with-slurm=PREFIX, or the folder of libslurmfull.so])])
AC_MSG_RESULT([$slurm_plugin_dir])

AC_SUBST([SLURM_SOURCE], [$with_slurm_source])
AC_SUBST([SLURM_VERSION], [$slurm_version])
AC_SUBST([SLURM_PLUGINS], [$slurm_plugin_dir])
AC_SUBST([SLURM_CPPFLAGS], ["-isystem $with_slurm_source -isystem $slurm_headers"])
AC_SUBST([SLURM_LIBS],
  ["-Wl,-rpath,$slurm_plugin_dir -L$slurm_plugin_dir -l:libslurmfull.so"])

dnl For a build of the same tree elsewhere, as for a package.
AC_SUBST([SLURM_OPTIONS],
  ["--with-slurm=$slurm_plugin_dir --with-slurm-source=$with_slurm_source --enable-untested-slurm=${enable_untested_slurm:-no}"])
AC_SUBST([AM_DISTCHECK_CONFIGURE_FLAGS], [$SLURM_OPTIONS])
])
