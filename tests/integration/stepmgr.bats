#!/usr/bin/env bats
# With enable_stepmgr, where the batch host manages a job's steps and every node has an extern step.

load helpers
load small

setup_file() {
	export GATES=$BATS_FILE_TMPDIR
	make_gate "$GATES" task_epilog
	start_small_lab 2 --slurm-conf "TaskEpilog=$GATES/task_epilog" \
		--slurm-conf SlurmctldParameters=enable_stepmgr --slurm-conf PrologFlags=Contain \
		--slurm-conf SlurmdDebug=debug --conf LendPartitions=scavenge \
		--slurm-conf 'PartitionName=scavenge Nodes=ALL'
}

setup() {
	truncate -s 0 "$LAB_DIR"/log/n*.log
}

teardown() {
	rm -f "$GATES/task_epilog.closed"
	reset_lab
}

teardown_file() {
	stop_lab
}

is_gone() {
	[[ ! -e /proc/$1 ]]
}

# wakes_harmlessly NODE: the batch host of run 0.
wakes_harmlessly() {
	lab repair "$1"
	eventually is_gone "$(awk -v node="$1" '$2 == node { print $5 }' "$(tasks_file "$job" 0)")"
	eventually grep -q "$job.batch.*done with" "$LAB_DIR/log/$1.log"
	lives_on_as_run "$job" 1
	# Its srun cancels step 0, if it gets that far.
	grep -qF "[$job.1000]" "$LAB_DIR/log/$(job_nodes "$job" | head -n 1).log"
}

@test "nobody waits for a frozen batch host, and the new run outlives its waking" {
	training 4
	kill_node n01
	runs_again "$job" 1
	prints_nothing matches -E 'timed out|Socket timed' "$LAB_DIR"/log/n0[2-4].log
	wakes_harmlessly n01
}

@test "so does a run that Slurm started, after a failover was given up" {
	training 4
	freeze n01
	printf '%s\n' 'update nodename=n01 state=down reason=test' "hold $job" | scontrol
	eventually logged_by_controller "failover of JobId=$job given up"
	eventually is PENDING "$job"
	scontrol release "$job"
	scontrol update "job=$job" starttime=now
	runs_again "$job" 1
	wakes_harmlessly n01
}

@test "and a borrower's" {
	training 2 -p scavenge
	node=$(job_nodes "$job" | head -n 1)
	kill_node "$node"
	queues_as_usual "$job"
	scontrol update "job=$job" starttime=now
	runs_again "$job" 1
	wakes_harmlessly "$node"
}

@test "a step is aborted once, however long the teardown takes" {
	training 4
	touch "$GATES/task_epilog.closed"
	kill_node n01
	held_long() { (($(srack status --json | jq '.holds[0].age_ms // 0') > 3000)); }
	eventually held_long
	rm "$GATES/task_epilog.closed"
	runs_again "$job" 1
	same "$(grep -c "$job.0\] .*_handle_signal_container.* signal=997" "$LAB_DIR/log/n02.log")" 1
}

@test "slurmctld is away for longer than UnkillableStepTimeout while steps report their end" {
	printf '%s\n' KillWait=1 UnkillableStepTimeout=6 MessageTimeout=3 >>"$SLURM_CONF"
	reconfigure
	# Nodes that have yet to register again are passed over, so the job may get any.
	training 4
	mapfile -t nodes < <(job_nodes "$job")
	touch "$GATES/task_epilog.closed"
	kill_node "${nodes[1]}"
	eventually grep -q "^$job ${nodes[3]}" "$GATES/task_epilog.log"
	lab crash slurmctld
	rm "$GATES/task_epilog.closed"
	eventually grep -q "$job.extern.* failed sending step completion" "$LAB_DIR/log/${nodes[3]}.log"
	since=$SECONDS
	timer_has_passed() { ((SECONDS > since + 8)); }
	eventually timer_has_passed
	lab start slurmctld
	runs_again "$job" 1
	same "$(nodes_out)" "${nodes[1]}"
	prints_nothing matches 'STEPD TERMINATED' "$LAB_DIR"/log/{"${nodes[0]}","${nodes[2]}","${nodes[3]}"}.log
}
