#!/usr/bin/env bats
# srackd itself: its guards, its journal, and life without it.

load helpers
load watching

setup_file() {
	start_watched_lab --racks 1 --conf DeadAfter=3
}

setup() {
	mark_journal
	PORT=$(grep -oP 'nvl72_port=\K\d+' "$SLURM_CONF")
	NOBODY=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
}

teardown() {
	set_policy DeadAfter=3
	reset_lab
	for node in ${BORROWED:-}; do
		lab start "$node" 2>/dev/null || true
	done
}

teardown_file() {
	stop_lab
}

# knock < BYTES: prints the size of the answer; fails unless srackd hangs up by itself.
knock() {
	local socket status=0
	exec {socket}<>"/dev/tcp/127.0.0.1/$PORT" || return
	cat 1>&"$socket" || true
	timeout 50 cat <&"$socket" >"$BATS_TEST_TMPDIR/answer" 2>/dev/null || status=$?
	exec {socket}>&-
	((status != 124)) && wc -c <"$BATS_TEST_TMPDIR/answer"
}

# A frame with a munge credential for the text and two keys.
greeting() {
	python3 - "$1" "$LAB_DIR/run/munge.socket" <<'END'
import os, subprocess, sys
proof = sys.argv[1].encode().ljust(16, b"\0") + os.urandom(32) + bytes(32)
text = subprocess.run(["munge", "-S", sys.argv[2]], input=proof, capture_output=True, check=True).stdout
sys.stdout.buffer.write(len(text).to_bytes(4, "big") + text)
END
}

peer() {
	"${AS[@]}" "$BUILD_DIR/objects/tests/lab/peer" "$@"
}

# speak_for NODE...: their slurmds stay away until the teardown, since they would displace the peer.
speak_for() {
	local node
	BORROWED=$*
	for node in "$@"; do
		lab crash "$node"
	done
	# Until srackd misses their readings, it would send their leases to the peer.
	eventually json_has ".devices[0].unread_nodes == $#" srack power --json
}

# hello NODE
hello() {
	printf '{"type":"node","name":"%s","boot_time":1}\n' "$1"
}

# xid_report NODE XID
xid_report() {
	hello "$1"
	printf '{"type":"xid","sequence":1,"number":%d,"gpu":0,"fatal_link":false,"recovery":0}\n' "$2"
}

# The control: a well-formed report from the same peer drains the node. Any Xid that srackd had
# taken earlier would be judged by then, so this one must be the only one.
only_a_good_report_drains() {
	prints_nothing nodes_out
	xid_report "$1" 119 | peer plain
	eventually happened fault "$1 drained: Xid 119"
	has_reason "$1" "Xid 119"
	same "$(nodes_out)" "$1"
	same "$(events incident | jq -c '[.blamed, .xids]')" "[\"$1\",1]"
	same "$(events fault | wc -l)" 1
}

@test "unauthenticated, oversized, truncated, slow and replayed greetings get nothing" {
	training 4
	same "$(printf '\0\0\0\5hello' | knock)" 0
	same "$(printf '\377\377\377\377' | knock)" 0
	greeting 'for Slurm' >"$BATS_TEST_TMPDIR/greeting"
	same "$(knock <"$BATS_TEST_TMPDIR/greeting")" 0
	greeting 'nvl72 client 1' >"$BATS_TEST_TMPDIR/greeting"
	same "$(head -c 50 "$BATS_TEST_TMPDIR/greeting" | knock)" 0
	same "$(knock </dev/null)" 0
	greeting 'nvl72 client 1' >"$BATS_TEST_TMPDIR/greeting"
	printf '\0\0\0\1x' >>"$BATS_TEST_TMPDIR/greeting"
	knock <"$BATS_TEST_TMPDIR/greeting"
	same "$(knock <"$BATS_TEST_TMPDIR/greeting")" 0
	grep -q 'dropped a connection' "$LAB_DIR/log/srackd.out"
	same "$(latest_run "$job")" 0
}

@test "a fault is handled while hundreds of strangers hold connections" {
	training 4
	for _ in {1..500}; do
		exec {socket}<>"/dev/tcp/127.0.0.1/$PORT"
	done
	lab fault xid "$(node_of "$job" 1)" 79
	runs_again "$job" 1
}

@test "a changed or replayed message ends its connection" {
	speak_for n0018
	same "$(hello n0018 | peer plain | jq -rs '.[0].type')" rest
	same "$(xid_report n0018 79 | peer changed)" "hung up"
	contains "$(xid_report n0018 79 | peer changed 1)" "hung up"
	contains "$(xid_report n0018 79 | peer twice)" "hung up"
	only_a_good_report_drains n0018
}

@test "a user reports no health, retires no node, and acts on no one else's job" {
	((EUID == 0)) || skip "only root can become another user"
	saving save --checkpoint-signal=USR1
	AS=("${NOBODY[@]}")
	same "$(xid_report n0001 79 | peer plain)" "hung up"
	for command in "retire n0001" "checkpoint $job" "checkpoint --done /forged"; do
		# shellcheck disable=SC2086 # several words
		SLURM_JOB_ID=$job run -1 "${NOBODY[@]}" srack $command
		contains "$output" "permission denied"
	done
	SLURM_JOB_ID=$job srack checkpoint --done /private
	output_lacks /private "${NOBODY[@]}" srack jobs --json
	output_lacks /private "${NOBODY[@]}" srack events --json
	prints_nothing nodes_out
	prints_nothing events checkpoint_request
	AS=()
	speak_for n0018
	only_a_good_report_drains n0018
}

@test "messages of every type with members of the wrong kind do no harm" {
	pid=$(<"$LAB_DIR/run/srackd.pid")
	messages=$JOBS_DIR/messages.py
	speak_for n0017 n0018
	# Chance makes some of these into true reports, which only a node outside Slurm may send.
	python3 "$messages" random guest >"$BATS_TEST_TMPDIR/random"
	output_lacks "hung up" peer plain <"$BATS_TEST_TMPDIR/random"
	eventually happened incident guest
	mark_journal
	python3 "$messages" malformed n0018 >"$BATS_TEST_TMPDIR/malformed"
	output_lacks "hung up" peer plain <"$BATS_TEST_TMPDIR/malformed"
	for type in checkpoint confirm retire events jobs goodput power power_limit other; do
		contains "$(peer plain <<<"{\"type\":\"$type\",\"job_id\":[],\"nodes\":7,\"last\":-1}")" '"done"'
	done
	kill -0 "$pid"
	only_a_good_report_drains n0018
	# The reports that were spoiled did have the right members.
	python3 "$messages" unwell n0017 | peer plain
	eventually has_reason n0017 "it is unwell"
}

@test "the journal survives kill -9 in mid-line, and an Xid from meanwhile is not lost" {
	saving save --checkpoint-signal=USR1
	ask_for_checkpoint "$job"
	eventually happened checkpoint
	lab crash srackd
	printf '{"event":"checkpoint","job_id":%s,"path":"/torn' "$job" >>"$LAB_DIR/state/nvl72_journal"
	sick=$(node_of "$job" 1)
	lab fault xid "$sick" 119
	lab start srackd
	resumes_from "$job" 1 "$LAB_DIR/jobs/$job.0.1.ckpt"
	same "$(srack events --json "$job" | jq -r '[.events[].event] | join(" ")')" \
		"checkpoint_request checkpoint run_end run_start"
	has_reason "$sick" "Xid 119"
	# The other tests read the file with jq.
	sed -i --follow-symlinks '/\/torn/d' "$LAB_DIR/state/nvl72_journal"
	lab crash srackd
	lab start srackd
}

@test "a checkpoint that a full disk refuses is written later, with an alarm meanwhile" {
	journal=$LAB_DIR/state/nvl72_journal
	pid=$(<"$LAB_DIR/run/srackd.pid")
	job=$(started -N1)
	SLURM_JOB_ID=$job srack checkpoint --done /before
	prlimit --pid "$pid" --fsize=$(($(stat -Lc %s "$journal") + 10)):
	SLURM_JOB_ID=$job run -0 srack checkpoint --done /meanwhile
	prlimit --pid "$pid" --fsize=unlimited:
	contains "$output" "ALARM: srackd cannot write to StateSaveLocation"
	eventually happened disk_alarm_over
	same "$(events checkpoint | jq -r .path | xargs)" "/before /meanwhile"
	run -0 srack jobs
	lacks "$output" ALARM
}

@test "a fault is handled during one user's flood of listings, and root's full one comes whole" {
	((EUID == 0)) || skip "only root can become another user"
	lab crash srackd
	cp "$LAB_DIR/state/nvl72_journal" "$BATS_TEST_TMPDIR/journal"
	jq -nc --argjson user "$(id -u nobody)" \
		'range(10000) | {event: "note", text: "\(.)", job_id: 1, $user, path: ("x" * 4000)}' >>"$LAB_DIR/state/nvl72_journal"
	lab start srackd
	training 4
	shells=()
	for _ in {1..16}; do
		timeout 120 "${NOBODY[@]}" srack events --last=10000 >/dev/null 2>>"$BATS_TEST_TMPDIR/refusals" 3>&- &
		shells+=($!)
	done
	lab fault xid "$(node_of "$job" 1)" 79
	same "$(srack events --last=10000 | wc -l)" 10001
	runs_again "$job" 1
	eventually grep -q "you ask for too much at once" "$BATS_TEST_TMPDIR/refusals"
	kill "${shells[@]}" 2>/dev/null || true
	lab crash srackd
	cp "$BATS_TEST_TMPDIR/journal" "$LAB_DIR/state/nvl72_journal"
	lab start srackd
}

@test "a job that waits again is not taken for one that slurmctld has forgotten" {
	job=$(started -N1)
	SLURM_JOB_ID=$job srack checkpoint --done /kept
	scontrol requeuehold "$job"
	eventually is PENDING "$job"
	lab crash srackd
	lab start srackd
	srack jobs
	same "$(events run_end | jq -r "select(.job_id == $job).cause")" requeue
}

@test "with srackd gone, jobs start and end as usual" {
	lab crash srackd
	run -1 srack jobs
	contains "$output" "cannot reach srackd"
	run -5 sbatch --wait -N2 --gpus-per-node=4 -o /dev/null --checkpoint-signal=USR1 --wrap 'srun true && exit 5'
	lab start srackd
}

@test "too many silent nodes raise an alarm, and none is set down" {
	set_policy DeadAfter=3 AlarmNodes=3
	training 8
	FROZEN=$(job_nodes "$job" | tail -n 6 | xargs)
	xargs -n1 -P6 "$ROOT/lab" fault silent <<<"$FROZEN"
	eventually happened alarm
	contains "$(srack jobs 2>&1)" ALARM
	xargs -n1 -P6 "$ROOT/lab" repair <<<"$FROZEN"
	eventually happened alarm_over
	prints_nothing nodes_out
	same "$(latest_run "$job")" 0
}

@test "a job's name stays text in the terminal and in JSON" {
	name=$'a"b\e[2Jc'
	started -N1 -J "$name"
	same "$(srack jobs --json | jq -r '.jobs[0].name')" "$name"
	output_lacks $'\e' srack jobs
}
