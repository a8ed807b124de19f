dnl Finds the Slurm that the plugins are for: its installation, and its configured source tree,
dnl because no package installs the internal headers. Sets SLURM_SOURCE, SLURM_CPPFLAGS
dnl and SLURM_LIBS.
AC_DEFUN([NVL72_WITH_SLURM], [
AC_ARG_WITH([slurm],
  [AS_HELP_STRING([--with-slurm=PREFIX], [where Slurm is installed @<:@/usr@:>@])],
  [], [with_slurm=/usr])
AC_ARG_WITH([slurm-source],
  [AS_HELP_STRING([--with-slurm-source=DIR], [the configured source tree of that Slurm])],
  [], [AC_MSG_ERROR([give --with-slurm-source=DIR: the plugins need Slurm's internal headers])])

AS_IF([test ! -f "$with_slurm_source/src/slurmctld/slurmctld.h"],
  [AC_MSG_ERROR([$with_slurm_source is not a Slurm source tree])])
with_slurm_source=`cd "$with_slurm_source" && pwd`
AS_IF([test ! -f "$with_slurm_source/config.h"],
  [AC_MSG_ERROR([run Slurm's own ./configure in $with_slurm_source first])])

AC_MSG_CHECKING([Slurm's version])
slurm_version=`sed -n 's/^#define SLURM_VERSION_STRING "\(.*\)"/\1/p' "$with_slurm_source/config.h"`
AC_MSG_RESULT([$slurm_version])
AS_CASE([$slurm_version], [24.11.*|25.05.*|25.11.*|26.05.*], [],
  [AC_MSG_ERROR([this is Slurm $slurm_version; slurm-nvl72 supports 24.11, 25.05, 25.11 and 26.05])])
AM_CONDITIONAL([HAVE_TOPOLOGY_YAML], [test "${slurm_version#24.11.}" = "$slurm_version"])

dnl srack links the library of Slurm's own commands: topology/block loads with no other.
AC_MSG_CHECKING([for libslurmfull])
slurm_plugin_dir=
for dir in "$with_slurm"/lib*/slurm "$with_slurm"/lib/*/slurm-wlm "$with_slurm"/lib/*/slurm; do
  AS_IF([test -z "$slurm_plugin_dir" && test -f "$dir/libslurmfull.so"], [slurm_plugin_dir=$dir])
done
AS_IF([test -z "$slurm_plugin_dir"],
  [AC_MSG_ERROR([not under $with_slurm; give --with-slurm=PREFIX])])
AC_MSG_RESULT([$slurm_plugin_dir])

AC_SUBST([SLURM_SOURCE], [$with_slurm_source])
AC_SUBST([SLURM_CPPFLAGS], ["-isystem $with_slurm_source"])
AC_SUBST([SLURM_LIBS],
  ["-Wl,-rpath,$slurm_plugin_dir -L$slurm_plugin_dir -l:libslurmfull.so"])
AC_SUBST([AM_DISTCHECK_CONFIGURE_FLAGS],
  ["--with-slurm=$with_slurm --with-slurm-source=$with_slurm_source"])
])
