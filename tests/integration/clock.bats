#!/usr/bin/env bats
# srackd and slurmctld on a host whose clock steps. Only they see it, through libfaketime.

load helpers
load watching

setup_file() {
	# shellcheck source=tests/lab/build.sh
	(. "$ROOT/tests/lab/build.sh" && install_packages libfaketime)
	export FAKETIME_TIMESTAMP_FILE=$BATS_FILE_TMPDIR/clock FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1
	FAKETIME_LIBRARY=$(dpkg -L libfaketime | grep 'MT\.so\.1$')
	export FAKETIME_LIBRARY
	echo +0 >"$FAKETIME_TIMESTAMP_FILE"
	echo 'BlockName=r1 Nodes=n[1-6]' >"$BATS_FILE_TMPDIR/topology.conf"
	LAB_CONTROLLER_PRELOAD=$FAKETIME_LIBRARY start_lab --topology "$BATS_FILE_TMPDIR/topology.conf" --conf SliceNodes=4
}

setup() {
	LAB_ROOT=$ROOT locate_build
	set_clock +0
	DAEMONS=()
	on_that_clock "$SUITE_PREFIX/sbin/srackd"
	eventually srack goodput 2>/dev/null
}

teardown() {
	[[ -n ${BATS_TEST_COMPLETED:-} ]] || cat "$BATS_TEST_TMPDIR/log"
	kill "${DAEMONS[@]}"
}

teardown_file() {
	stop_lab
}

set_clock() {
	echo "$1" >"$FAKETIME_TIMESTAMP_FILE.new"
	mv "$FAKETIME_TIMESTAMP_FILE"{.new,}
}

# on_that_clock COMMAND...: it runs until the test ends.
on_that_clock() {
	timeout 300 env "LD_PRELOAD=$FAKETIME_LIBRARY${LD_PRELOAD:+:$LD_PRELOAD}" "$@" &>>"$BATS_TEST_TMPDIR/log" 3>&- &
	DAEMONS+=($!)
}

# slurmctld grants this at once, whereas its own scheduling rests until the clock has caught up.
allocate() {
	salloc --no-shell --immediate=10 -N1 --gpus-per-node=4 2>&1 | grep -oP 'Granted job allocation \K\d+'
}

# srack waits for a poll that begins after its question.
listed_jobs() {
	srack jobs --json | jq -r '[.jobs[].job_id] | join(" ")'
}

@test "a host whose clock is two minutes behind the controller's reaches srackd" {
	local socket=$LAB_DIR/run/other.socket
	set_clock -120
	on_that_clock munged --foreground --force --key-file="$LAB_DIR/etc/munge.key" --socket="$socket" \
		--pid-file="$BATS_TEST_TMPDIR/munged.pid" --seed-file="$BATS_TEST_TMPDIR/munge.seed"
	eventually test -S "$socket"
	sed "s|^AuthInfo=.*|AuthInfo=socket=$socket|" "$SLURM_CONF" >"$LAB_DIR/etc/other.conf"
	SLURM_CONF=$LAB_DIR/etc/other.conf run -0 srack events
}

@test "after a step back, srackd sees runs start and end" {
	first=$(allocate)
	same "$(listed_jobs)" "$first"
	set_clock -120
	second=$(allocate)
	same "$(listed_jobs)" "$first $second"
	scancel "$first"
	same "$(listed_jobs)" "$second"
}
