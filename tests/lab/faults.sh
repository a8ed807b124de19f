# shellcheck shell=bash
# ./lab fault, repair, crash and start.

require_node() {
	grep -qxF -- "$1" "$LAB_DIR/etc/nodes" || die "the lab has no node named '$1'"
}

lab_fault() {
	[[ $# == 2 && $1 == silent ]] || die "usage: ./lab fault silent NODE"
	enter_lab
	require_node "$2"
	tell_keeper "$2" USR1
}

node_state() {
	scontrol show node "$1" | grep -oP '^\s*State=\K\S+'
}

node_in_service() {
	[[ ! $(node_state "$1") =~ DOWN|DRAIN|FAIL|NOT_RESPONDING ]]
}

lab_repair() {
	(($# == 1)) || die "usage: ./lab repair NODE"
	enter_lab
	require_node "$1"
	tell_keeper "$1" USR2
	daemon_pid "$1" >/dev/null || tell_keeper "$1" HUP
	if [[ $(node_state "$1") =~ DOWN|DRAIN|FAIL ]]; then
		scontrol update "nodename=$1" state=resume
	fi
	wait_until 120 node_in_service "$1" || die "$1 is still $(node_state "$1")"
}

daemon_is_gone() {
	! daemon_pid "$1" >/dev/null
}

lab_crash() {
	local pid
	(($# == 1)) || die "usage: ./lab crash slurmctld|NODE"
	enter_lab
	[[ $1 == slurmctld ]] || require_node "$1"
	pid=$(daemon_pid "$1") || die "$1 is not running"
	kill -KILL "$pid"
	POLL=0.01 wait_until 20 daemon_is_gone "$1"
}

daemon_is_up() {
	daemon_pid "$1" >/dev/null && { [[ $1 != slurmctld ]] || scontrol ping >/dev/null 2>&1; }
}

lab_start() {
	(($# == 1)) || die "usage: ./lab start slurmctld|NODE"
	enter_lab
	[[ $1 == slurmctld ]] || require_node "$1"
	daemon_is_gone "$1" || die "$1 is running already"
	tell_keeper "$1" HUP
	wait_until 60 daemon_is_up "$1" || die "$1 did not start; see $LAB_DIR/log"
}
