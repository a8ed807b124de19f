#!/usr/bin/env bats
# Nodes that are really dead, with Slurm's default timeouts, a Prolog, an Epilog and PrologFlags=Alloc.
#
# No test is timed. Where Slurm would wait for a dead node, it ends by logging the timeout; the
# tests see the job running again with no such line in any healthy node's log.

load helpers

setup_file() {
	GATES=$(mktemp -d "${TMPDIR:-/tmp}/nvl72-gates.XXXXXX")
	export GATES
	make_gate "$GATES" prolog
	make_gate "$GATES" epilog
	start_lab --racks 2 --slurm-conf "Prolog=$GATES/prolog" --slurm-conf "Epilog=$GATES/epilog" \
		--slurm-conf PrologFlags=Alloc --slurm-conf SlurmdDebug=debug2
}

setup() {
	truncate -s 0 "$LAB_DIR"/log/n*.log "$GATES"/{pro,epi}log.log
}

teardown() {
	rm -f "$GATES"/*.closed
	reset_lab
}

teardown_file() {
	stop_lab
	rm -rf "$GATES"
}

# Nobody waited for a dead node, or for KillWait.
no_timeouts() {
	local log
	for log in "$LAB_DIR"/log/n*.log; do
		[[ $FROZEN == *"$(basename "$log" .log)"* ]] ||
			prints_nothing matches -E 'timed out|Socket timed|_handle_terminate' "$log"
	done
}

# The job's tasks of this run are all alive, and it has had no later run.
undisturbed() {
	same "$(job_field "$job" State) $(latest_run "$job")" "RUNNING $1"
	cut -d' ' -f5 "$(tasks_file "$job" "$1")" | xargs kill -0
}

is_gone() {
	[[ ! -e /proc/$1 ]]
}

no_process_left_of_run() {
	local pid pids
	pids=$(cut -d' ' -f5 "$(tasks_file "$job" "$1")")
	[[ -n $pids ]] || fail "run $1 had no tasks"
	for pid in $pids; do
		eventually is_gone "$pid"
	done
}

@test "a dead worker: no slurmstepd waits for it, and tasks that ignore SIGTERM go at once" {
	training 32 --segment=16
	kill_node n0032
	runs_again "$job" 1
	no_timeouts
	same "$(nodes_out)" n0032
}

@test "a dead node that would have forwarded the kill message and gathered the completions" {
	training 32 --segment=16
	kill_node n0002
	runs_again "$job" 1
	kill_node n0019
	runs_again "$job" 2
	no_timeouts
}

@test "a dead batch host: nobody retries its srun, and no healthy node is drained" {
	training 32 --segment=16
	kill_node n0001
	runs_again "$job" 1
	no_timeouts
	same "$(nodes_out)" n0001
}

@test "tasks that crashed before the fault was known leave no slurmstepd blocked" {
	training 32 --segment=16
	freeze n0032
	crash_tasks "$job" 0 n0032
	eventually grep -q 'Before call to spank_fini' "$LAB_DIR/log/n0001.log"
	set_down n0032
	runs_again "$job" 1
	no_timeouts
}

@test "tasks that crashed after the batch host died leave no slurmstepd blocked" {
	training 32 --segment=16
	freeze n0001
	crash_tasks "$job" 0 n0001
	eventually grep -q 'task exit messages' "$LAB_DIR/log/n0034.log"
	set_down n0001
	runs_again "$job" 1
	same "$(nodes_out)" n0001
	prints_nothing matches -l _handle_terminate "$LAB_DIR"/log/n00{02..34}.log
}

@test "faults in quick succession never meet a revoked credential" {
	training 2
	for run in 1 2 3 4 5 6; do
		set_down "$(job_nodes "$job" | tail -n 1)"
		POLL=0.01 runs_again "$job" $run
	done
	undisturbed 6
	prints_nothing matches -li 'credential revoked' "$LAB_DIR"/log/n*.log "$LAB_DIR/jobs/$job.out"
}

@test "the dead batch host returns, and its srun does not cancel the new step" {
	training 16
	kill_node n0001
	runs_again "$job" 1
	lab repair n0001
	no_process_left_of_run 0
	eventually grep -q "abort completed" "$LAB_DIR/log/n0001.log"
	undisturbed 1
	output_lacks "$job.0 " squeue -h -s -o '%i %j'
}

@test "the dead node is resumed and reused, and its late epilog frees nothing" {
	training 16 -x 'n[0019-0036]'
	kill_node n0005
	runs_again "$job" 1
	touch "$GATES/epilog.closed"
	lab repair n0005
	eventually grep -q "^$job n0005" "$GATES/epilog.log"
	rm "$GATES/epilog.closed"
	set_down n0018
	kill_node n0006
	runs_again "$job" 2
	same "$(run_field "$job" 2 4)" n0006=n0005
	no_process_left_of_run 0
	contains "$(sinfo -h -N -t mixed,allocated -o %N)" n0005
	undisturbed 2
}

@test "two faults at once are one failover" {
	training 32 --segment=16
	freeze n0001 n0003
	set_down n0001,n0003
	runs_again "$job" 1
	same "$(run_field "$job" 1 3) $(run_field "$job" 1 4)" "1 n0001=n0017,n0003=n0018"
	lab repair n0001
	lab repair n0003
	no_process_left_of_run 0
	undisturbed 1
}

# Starts a failover that stays in its teardown until the Epilog's gate opens.
stall_failover() {
	touch "$GATES/epilog.closed"
	kill_node n0003
	eventually holding "$job"
	eventually grep -q "^$job n0004" "$GATES/epilog.log"
}

@test "a survivor and the held spare fail during a failover" {
	training 8
	stall_failover
	contains "$(srack)" "lost n0003, holds n[0001-0002,0004-0009]"
	kill_node n0005
	kill_node n0009
	rm "$GATES/epilog.closed"
	runs_again "$job" 1
	same "$(nodes_of "$job")" "n[0001-0002,0004,0006-0008,0010-0011]"
}

@test "a fault while the new run waits for its Prolog" {
	training 16
	touch "$GATES/prolog.closed"
	kill_node n0003
	eventually grep -q "^$job n0017" "$GATES/prolog.log"
	kill_node n0004
	rm "$GATES/prolog.closed"
	runs_again "$job" 2
	undisturbed 2
	same "$(nodes_out)" "n[0003-0004]"
}

@test "the spare dies after its ping, and was to be the batch host" {
	local gate=$GATES/controller
	make_gate "$GATES" controller
	echo "PrologSlurmctld=$gate" >>"$SLURM_CONF"
	reconfigure
	set_down n0003
	training 1 -x 'n[0004-0036]'
	touch "$gate.closed"
	kill_node n0001
	eventually logged_by_controller "of JobId=$job took .* n0001=n0002"
	freeze n0002
	rm "$gate.closed"
	eventually is RUNNING "$job"
	lab repair n0003
	set_down n0002
	runs_again "$job" 2
	# The launch that went to the dead node times out, and Slurm requeues the job for it.
	settled() { is RUNNING "$job" && sdiag | grep -qE 'Agent count: +0'; }
	PATIENCE=120 eventually settled
	runs_again "$job" "$(job_field "$job" RestartCnt)"
	same "$(nodes_of "$job")" n0003
	sed -i /^PrologSlurmctld=/d "$SLURM_CONF"
	reconfigure
}

@test "a hold gets no other job refused or started" {
	training 16
	other=$(started -N16)
	stall_failover
	rival=$(occupy -N16 -w n0017 --priority=1000000)
	keeps_waiting "$rival"
	keeps_waiting "$(occupy -N32 --segment=16 --priority=1000000)"
	rm "$GATES/epilog.closed"
	runs_again "$job" 1
	is RUNNING "$other"
}

@test "scancel during a failover" {
	training 16
	stall_failover
	scancel "$job"
	eventually holding ""
	rm "$GATES/epilog.closed"
	eventually is CANCELLED "$job"
	started -N32 --segment=16
	same "$(latest_run "$job")" 0
}

@test "scontrol hold during a failover" {
	training 16
	stall_failover
	scontrol hold "$job"
	eventually holding ""
	rm "$GATES/epilog.closed"
	started -N32 --segment=16
	same "$(job_field "$job" State) $(latest_run "$job")" "PENDING 0"
}
