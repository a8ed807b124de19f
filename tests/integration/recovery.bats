#!/usr/bin/env bats
# Failovers across a reconfigure and a crash of slurmctld; each test has its own cluster.

load helpers

setup() {
	GATES=$BATS_TEST_TMPDIR
	make_gate "$GATES" epilog
}

teardown() {
	show_cluster
	stop_lab
}

# A running job, a rival for its rack, and both in Slurm's state files.
prepare() {
	start_lab --racks 1 --slurm-conf "Epilog=$GATES/epilog" "$@"
	RECORD=$LAB_DIR/state/nvl72_failover
	training 16
	rival=$(occupy -N2 --priority=1000000)
	end=$(job_field "$job" EndTime)
	reconfigure
}

stall_failover() {
	touch "$GATES/epilog.closed"
	kill_node n0003
	eventually grep -qs "^$job n0004" "$GATES/epilog.log"
}

recovered_as_run() {
	rm -f "$GATES/epilog.closed"
	runs_again "$job" "$1"
	same "$(nodes_of "$job") $(job_field "$job" EndTime)" "n[0001-0002,0004-0017] $end"
	same "$(run_field "$job" "$1" 3) $(run_field "$job" "$1" 4)" "1 n0003=n0017"
	same "$(nodes_out)" n0003
	is PENDING "$rival"
}

# Slurm's own files, as they would be if the controller died before it could save again.
keep_slurm_state() {
	cp --preserve=timestamps "$LAB_DIR"/state/{job,node}_state "$GATES"
}

crash_and_forget() {
	lab crash slurmctld
	cp --preserve=timestamps "$GATES"/{job,node}_state "$LAB_DIR/state"
	lab start slurmctld
}

@test "a reconfigure keeps the hold" {
	prepare
	stall_failover
	reconfigure
	holding "$job"
	recovered_as_run 1
}

@test "after a reconfigure, one failover takes no survivor of another as its spare" {
	start_lab --racks 1 --slurm-conf "Epilog=$GATES/epilog"
	training 2 -x 'n[0001-0002]'
	first=$job
	training 2
	same "$(nodes_of "$first") $(nodes_of "$job")" "n[0003-0004] n[0001-0002]"
	# Both failovers wait for the only spares, so that their survivors fall idle.
	scontrol update 'nodename=n[0007-0018]' state=drain reason=test
	freeze n0005 n0006
	kill_node n0004
	kill_node n0002
	eventually holding "$first $job"
	old_runs_are_over() { prints_nothing squeue -h -t completing; }
	eventually old_runs_are_over
	reconfigure
	lab repair n0005
	lab repair n0006
	runs_again "$first" 1
	runs_again "$job" 1
	contains "$(job_nodes "$job")" n0001
	output_lacks n0001 job_nodes "$first"
}

@test "a spare that is slow to answer the new controller is still kept from rivals" {
	prepare
	rival=$(occupy -N1 --priority=1000000)
	stall_failover
	set_down n0018
	freeze n0017
	reconfigure
	same "$(srack --json | jq -r '.holds[0].held')" "n[0001-0002,0004-0017]"
	lab repair n0018
	keeps_waiting "$rival"
	lab repair n0017
	rm "$GATES/epilog.closed"
	runs_again "$job" 1
}

@test "the last spare was resumed and has not answered yet: the hold outlasts a slow round of pings" {
	prepare
	lab crash n0017
	reconfigure
	set_down 'n[0017-0018]'
	scontrol update nodename=n0017 state=resume
	set_down n0003
	held_long() { (($(srack status --json | jq '.holds[0].age_ms // 0') > 22000)); }
	eventually held_long
	lab start n0017
	runs_again "$job" 1
	is PENDING "$rival"
}

@test "a survivor's slurmd crashes as it ends the old run, and is told again" {
	prepare --slurm-conf KillWait=600
	stall_failover
	lab crash n0004
	lab start n0004
	recovered_as_run 1
}

@test "a crash keeps the hold" {
	prepare
	stall_failover
	lab crash slurmctld
	lab start slurmctld
	holding "$job"
	recovered_as_run 1
}

# crash_before_record KEPT_FILE...: Slurm has saved the fault, except in those files, and we have not.
crash_before_record() {
	prepare
	keep_slurm_state
	stall_failover
	has_saved() { grep -qa _NVL72_RECORD "$LAB_DIR/state/job_state" && grep -qa test "$LAB_DIR/state/node_state"; }
	eventually has_saved
	lab crash slurmctld
	rm "$RECORD"
	(($# == 0)) || cp --preserve=timestamps "${@/#/$GATES/}" "$LAB_DIR/state"
	lab start slurmctld
	eventually holding "$job"
	recovered_as_run 1
}

@test "a crash after Slurm has saved the requeue, and before the record is written" {
	crash_before_record
}

@test "a crash after Slurm has saved only the dead node" {
	crash_before_record job_state
}

@test "a crash that makes Slurm forget the fault" {
	prepare
	keep_slurm_state
	stall_failover
	crash_and_forget
	recovered_as_run 1
	same "$(sinfo -h -n n0003 -o %E)" test
}

@test "a crash that makes Slurm forget the new run: it is ended before the next one starts" {
	prepare
	keep_slurm_state
	kill_node n0003
	runs_again "$job" 1
	crash_and_forget
	recovered_as_run 2
	run ! xargs -n1 kill -0 < <(cut -d' ' -f5 "$(tasks_file "$job" 1)")
	same "$(grep -c 'No such process' <<<"$output")" 16
}

@test "a node that was resumed is not set down again" {
	prepare
	stall_failover
	lab repair n0003
	reconfigure
	rm "$GATES/epilog.closed"
	runs_again "$job" 1
	same "$(nodes_of "$job")" "n[0001-0002,0004-0017]"
	prints_nothing sinfo -h -t down -o %N
}

@test "no plugin saves Slurm's state itself, which only one thread may do" {
	output_lacks dump_all_ nm -D "$SUITE_PREFIX/lib/slurm/prep_nvl72_failover.so"
}

@test "a damaged record is reported and set aside, and the job's own copy serves" {
	prepare
	stall_failover
	scontrol shutdown slurmctld
	eventually test ! -e "$LAB_DIR/run/slurmctld.pid"
	same "$(jq -c '[.version, .failovers[0].job_id]' "$RECORD")" "[1,$job]"
	truncate -s 50 "$RECORD"
	lab start slurmctld
	logged_by_controller "failover record .* is damaged: it is not JSON"
	same "$(stat -c %s "$RECORD.damaged")" 50
	recovered_as_run 1
}

@test "a record that cannot be written does not stop the failover" {
	prepare
	mkdir "$RECORD.new"
	kill_node n0003
	recovered_as_run 1
	logged_by_controller "cannot write $RECORD"
}

@test "with a PrologSlurmctld and an EpilogSlurmctld, the job still keeps its end" {
	prepare --slurm-conf PrologSlurmctld=/bin/true --slurm-conf EpilogSlurmctld=/bin/true
	kill_node n0003
	runs_again "$job" 1
	has_its_end() { [[ $(job_field "$job" EndTime) == "$end" ]]; }
	eventually has_its_end
	recovered_as_run 1
}

@test "without an Epilog, a job still fails over" {
	prepare --slurm-conf Epilog=
	kill_node n0003
	recovered_as_run 1
	contains "$(srack check)" "without an Epilog"
}

@test "a segment moves to a reserve rack of its own fabric, and its rack is left" {
	start_lab --racks 4 --conf ReserveRacks=1 --conf 'FabricName=a Racks=r[001-002]' \
		--conf 'FabricName=b Racks=r[003-004]'
	training 8 --segment=8 -x 'n[0001-0036]'
	started -N8 -x 'n[0001-0036]'
	set_down 'n[0053-0054]'
	kill_node n0037
	runs_again "$job" 1
	same "$(spread "$job")" r004:8
	same "$(srack --json | jq -r '[.racks[] | select(.reserve).name] | join(" ")')" r002
}
