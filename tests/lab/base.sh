# shellcheck shell=bash
# What every lab command shares: folders, messages and waiting.

if [[ -z ${LAB_CACHE:-} ]]; then
	# Root's home is closed to other users, whose commands must reach the same Slurm.
	if ((EUID == 0)); then
		LAB_CACHE=/var/cache/slurm-nvl72
	else
		LAB_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/slurm-nvl72
	fi
fi

LAB_DIR=$(realpath -m "${LAB_DIR:-${TMPDIR:-/tmp}/slurm-nvl72-lab-$EUID}")

# For tests. Slurm's timeouts stay at their defaults; only its scheduling is made prompt.
export PROMPT_SCHEDULING=SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1,bf_continue

say() {
	printf '%s\n' "$*" >&2
}

die() {
	say "lab: $*"
	exit 1
}

# logged FILE COMMAND...: runs a step quietly, and shows the end of its output if it fails.
logged() {
	local log=$1 status
	shift
	set +e
	(
		set -e
		"$@"
	) >"$log" 2>&1
	status=$?
	set -e
	((status == 0)) && return
	tail -n 40 "$log" >&2
	die "$1 failed; all of its output is in $log"
}

# wait_until SECONDS COMMAND...: polls until the command succeeds; fails when the time is up.
wait_until() {
	local deadline=$((SECONDS + $1))
	shift
	until "$@"; do
		((SECONDS <= deadline)) || return 1
		sleep "${POLL:-0.1}"
	done
}

# cpu_ns PID...: the time that they have run.
cpu_ns() {
	local pid
	for pid in "$@"; do cat "/proc/$pid"/task/*/schedstat; done | awk '{ sum += $1 } END { printf "%.0f", sum }'
}

# A SLURM_SOURCE without a SLURM_PREFIX is a release for the lab to build, in a copy.
locate_slurm() {
	local dir=$LAB_CACHE/slurm
	if [[ -n ${SLURM_PREFIX:-} && $SLURM_PREFIX != "$dir"*/prefix ]]; then
		[[ -x $SLURM_PREFIX/sbin/slurmctld ]] || die "SLURM_PREFIX=$SLURM_PREFIX has no sbin/slurmctld"
		[[ -n ${LAB_TOOLS:-} || -d ${SLURM_SOURCE:-}/src/slurmctld ]] ||
			die "SLURM_PREFIX needs SLURM_SOURCE, the source tree that this Slurm was built from"
		return
	fi
	if [[ -n ${SLURM_PREFIX:-} ]]; then
		dir=${SLURM_PREFIX%/prefix}
	elif [[ -n ${SLURM_SOURCE:-} ]]; then
		[[ -d $SLURM_SOURCE/src/slurmctld ]] || die "SLURM_SOURCE=$SLURM_SOURCE is not a source tree of Slurm"
		LAB_SLURM_RELEASE=$(realpath "$SLURM_SOURCE")
		dir+=-$(cksum <<<"$LAB_SLURM_RELEASE" | cut -d' ' -f1)
	fi
	SLURM_PREFIX=$dir/prefix SLURM_SOURCE=$dir/source
	[[ $dir == "$LAB_CACHE/slurm" ]] || export SLURM_PREFIX SLURM_SOURCE
}

# slurm_at_least RELEASE, such as 25.05. The lab's own Slurm, which may not be built yet, is 24.11.
slurm_at_least() {
	local version
	version=$("${SLURM_PREFIX:-}/sbin/slurmctld" -V 2>/dev/null | cut -d' ' -f2) || true
	printf '%s\n' "$1" "${version:-24.11}" | sort -VC
}

# Each checkout has its own build for each Slurm, outside the checkout.
locate_build() {
	locate_slurm
	BUILD_DIR=$LAB_CACHE/build-$(cksum <<<"$LAB_ROOT $SLURM_PREFIX ${LAB_CFLAGS:-}${LAB_TOOLS:-}" | cut -d' ' -f1)
	SUITE_PREFIX=$BUILD_DIR/prefix
	[[ -z ${LAB_TOOLS:-} ]] || SUITE_PREFIX=$SLURM_PREFIX
	export BUILD_DIR SUITE_PREFIX
}

# Sets PROMETHEUS_BIN. Debian's package is unpacked into the cache, since installing it would start a server.
ensure_prometheus() {
	local dir=$LAB_CACHE/prometheus package
	export PROMETHEUS_BIN=$dir/usr/bin
	[[ ! -e $dir/complete ]] || return 0
	mkdir -p "$dir"
	(
		flock 9
		cd "$dir" || exit
		# Debian 13 has promtool in a package of its own.
		for package in prometheus promtool; do
			[[ ! -e usr/bin/$package ]] || continue
			apt-get -qq -o "APT::Sandbox::User=$(id -un)" download $package && dpkg-deb -x "$package"_*.deb . || exit
		done
		rm -f ./*.deb && touch complete
	) 9>"$dir/lock"
}
