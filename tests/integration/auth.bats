#!/usr/bin/env bats
# A site with Slurm's own authentication, and no munged.
# LAB_SLURM_CONF=AuthType=auth/slurm runs any other file on such a site.

load helpers
load small
load watching

setup_file() {
	start_watched_lab --topology "$(small_topology 1)" --slurm-conf AuthType=auth/slurm \
		--conf 'SliceNodes=4 NodeOverhead=0' --conf 'RackName=r1 Limit=30kW'
}

setup() {
	mark_journal
}

teardown() {
	reset_lab
}

teardown_file() {
	stop_lab
}

@test "a dead worker is set DOWN, and its job fails over with no munged" {
	prints_nothing find "$LAB_DIR" -name 'munge*'
	training 4
	kill_node "$(node_of "$job" 1)"
	runs_again "$job" 1
}

@test "an Xid drains its node and moves the job, also after srackd has restarted" {
	training 4
	lab crash srackd
	lab start srackd
	victim=$(node_of "$job" 2)
	lab fault xid "$victim" 79
	runs_again "$job" 1
	same "$(nodes_out)" "$victim"
}

@test "a job is dimmed under a lowered limit" {
	training 4
	lab load "$(nodes_of "$job")" 1100
	srack power --limit=14kW --for=1m r1
	is_under_limit() { lab gpus 'n[01-06]' | awk '{ sum += $4 } END { exit !(NR == 24 && sum <= 14000) }'; }
	eventually is_under_limit
	json_has '.jobs[0].state == "dimmed"' srack power --json
	srack power --restore r1
	lab load 'n[01-06]' 0
}

@test "srackd knows who a user is, with or without a token for auth/jwt" {
	((EUID == 0)) || skip "only root can become another user"
	run -1 setpriv --reuid=65534 --regid=65534 --clear-groups srack retire n01
	contains "$output" "permission denied"
	SLURM_JWT=token srack jobs
}

@test "a greeting that Slurm has not signed is refused" {
	port=$(grep -oP 'nvl72_port=\K\d+' "$SLURM_CONF")
	exec {socket}<>"/dev/tcp/127.0.0.1/$port"
	printf '\0\0\0\x0e\0\0\0\x67\0\0\0\x06a.b.c\0' >&"$socket"
	prints_nothing timeout 20 cat <&"$socket"
	grep -q 'Slurm does not accept the credential' "$LAB_DIR/log/srackd.out"
	srack jobs
}

@test "a node of the first release, which knows only munge, is still heard where munged runs" {
	socket=$LAB_DIR/run/munge.socket key=$BATS_TEST_TMPDIR/munge.key
	(umask 077 && head -c 128 /dev/urandom >"$key")
	timeout 120 munged --foreground --force --key-file="$key" --socket="$socket" \
		--pid-file="$BATS_TEST_TMPDIR/pid" --seed-file="$BATS_TEST_TMPDIR/seed" &>/dev/null 3>&- &
	munged=$!
	eventually test -S "$socket"
	sed '/^AuthType=/d; /^CredType=/d' "$SLURM_CONF" >"$BATS_TEST_TMPDIR/slurm.conf"
	lab crash n06
	printf '%s\n' '{"type":"node","name":"n06","boot_time":1}' \
		'{"type":"xid","sequence":1,"number":79,"gpu":0,"fatal_link":false,"recovery":0}' |
		SLURM_CONF=$BATS_TEST_TMPDIR/slurm.conf "$BUILD_DIR/objects/tests/lab/peer" plain
	kill $munged
	eventually has_reason n06 "Xid 79"
}
