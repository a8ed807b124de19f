# shellcheck shell=bash
# ./lab fault, repair, crash and start.

require_node() {
	grep -qxF -- "$1" "$LAB_DIR/etc/nodes" || die "the lab has no node named '$1'"
}

lab_fault() {
	[[ ${*:1:4} =~ ^((silent|cut|fabric|nic|thermal|nvml|hang)\ [^\ ]+|(xid\ [^\ ]+\ [1-9][0-9]{0,3}|remap\ [^\ ]+)(\ [0-3])?)$ && $# -le 5 ]] ||
		die "usage: ./lab fault silent|cut|fabric|nic|thermal|nvml NODE | hang NODELIST | xid NODE XID [GPU [TEXT]] | remap NODE [GPU]; a GPU is 0 to 3"
	if [[ $1 == hang ]]; then
		spin_gpus "$2"
		return
	fi
	enter_lab
	require_node "$2"
	[[ -d $(hardware_of "$2") ]] || die "a cluster with --controller-only has no nodes to break"
	case $1 in
	silent) tell_keeper "$2" USR1 ;;
	cut) : >"$LAB_DIR/keepers/$2.cut" && tell_keeper "$2" URG ;;
	xid) raise_xid "$2" "$3" "${4:-0}" "${5:-}" ;;
	fabric | nic | thermal | nvml) break_hardware "$1" "$2" ;;
	remap) : >"$(hardware_of "$2")/gpus/${3:-0}.remap" ;;
	esac
}

node_state() {
	scontrol show node "$1" | grep -oP '^\s*State=\K\S+'
}

node_in_service() {
	[[ ! $(node_state "$1") =~ DOWN|DRAIN|FAIL|NOT_RESPONDING ]]
}

node_is_empty() {
	[[ $(node_state "$1") == IDLE* && $(node_state "$1") != *COMPLETING* ]]
}

# Whether srackd runs, and has taken the node out: then it is for srackd to bring it back.
srackd_holds() {
	daemon_pid srackd >/dev/null && [[ $(sinfo -h -t down,drain -n "$1" -o %E) == nvl72:* ]]
}

# A node that was only cut off may return by itself, and get a job.
may_reboot() {
	node_is_empty "$1" || node_in_service "$1"
}

is_struck_out() {
	[[ $(sinfo -h -t down,drain -n "$1" -o %E) == *'(Strikes)'* ]]
}

repair_is_over() {
	node_in_service "$1" || is_struck_out "$1"
}

is_frozen() {
	local pid
	pid=$(daemon_pid "$1") && [[ $(ps -o state= -p "$pid") == T ]]
}

lab_repair() {
	(($# == 1)) || die "usage: ./lab repair NODE"
	enter_lab
	require_node "$1"
	if [[ -e $LAB_DIR/keepers/$1.cut ]]; then
		rm "$LAB_DIR/keepers/$1.cut"
		tell_keeper "$1" URG
		# A thaw would also wake a suspended job.
		! is_frozen "$1" || tell_keeper "$1" USR2
	else
		tell_keeper "$1" USR2
	fi
	mend_hardware "$1"
	if srackd_holds "$1" && [[ $(node_state "$1") != DOWN* ]] && daemon_pid "$1" >/dev/null; then
		wait_until 120 may_reboot "$1" || die "$1 still has jobs"
		! srackd_holds "$1" || lab_crash "$1"
	fi
	daemon_pid "$1" >/dev/null || tell_keeper "$1" HUP
	if ! srackd_holds "$1" && [[ $(node_state "$1") =~ DOWN|DRAIN|FAIL ]]; then
		scontrol update "nodename=$1" state=resume
	fi
	wait_until 120 repair_is_over "$1" || die "$1 is still $(node_state "$1")"
	! is_struck_out "$1" || say "$1 is mended, but has had too many faults; 'srack retire --undo $1' returns it"
}

daemon_is_gone() {
	! daemon_pid "$1" >/dev/null
}

lab_crash() {
	local pid
	(($# == 1)) || die "usage: ./lab crash slurmctld|srackd|NODE"
	enter_lab
	[[ $1 == slurmctld || $1 == srackd ]] || require_node "$1"
	pid=$(daemon_pid "$1") || die "$1 is not running"
	kill -KILL "$pid"
	POLL=0.01 wait_until 20 daemon_is_gone "$1"
}

daemon_is_up() {
	daemon_pid "$1" >/dev/null || return
	case $1 in
	slurmctld) scontrol ping >/dev/null 2>&1 ;;
	srackd) srack events >/dev/null 2>&1 ;;
	esac
}

lab_start() {
	(($# == 1)) || die "usage: ./lab start slurmctld|srackd|NODE"
	enter_lab
	[[ $1 == slurmctld || $1 == srackd ]] || require_node "$1"
	daemon_is_gone "$1" || die "$1 is running already"
	tell_keeper "$1" HUP
	wait_until 60 daemon_is_up "$1" || die "$1 did not start; see $LAB_DIR/log"
}
