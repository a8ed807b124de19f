#!/usr/bin/env bats
# What a job keeps through a failover; heterogeneous jobs; and restarts in place.

load helpers
load small

setup_file() {
	export GATES=$BATS_FILE_TMPDIR
	make_gate "$GATES" epilog
	start_small_lab 2 --slurm-conf "Epilog=$GATES/epilog" --slurm-conf Licenses=solver:2
}

teardown() {
	rm -f "$GATES/epilog.closed"
	scontrol update partition=train maxnodes=unlimited
	reset_lab
}

teardown_file() {
	stop_lab
}

# A restart that was taken back, or announced just before slurmctld stopped, uses up a run's number.
started_again() {
	(($(latest_run "$job") > 0))
}

# stall_failover NODE SURVIVOR
stall_failover() {
	touch "$GATES/epilog.closed"
	set_down "$1"
	eventually grep -qsE "^($job|$((job + 1))) $2" "$GATES/epilog.log"
}

# mark JOB [NODES [NAME]]: as srackd does. NAME is how the update addresses the job.
mark() {
	local text
	text=$(jq -cn --argjson id "$1" --argjson run "$(job_field "$1" RestartCnt)" --arg without "${2:-}" \
		'{job_id: $id, run: $run, until_s: (now + 600 | floor), without: $without, reason: "suspect"}')
	scontrol update "job=${3:-$1}" "admincomment=nvl72 restart 1 $text"
}

# heterogeneous NODES: that many in the first rack and four in the second, with a rival for each.
heterogeneous() {
	job=$(train -N"$1" -x 'n[07-12]' : -N4 -x 'n[01-06]' --gpus-per-node=4 --time=60)
	runs_again "$job" 0 "$1"
	end=$(squeue -h -o %e | xargs)
	rival=$(occupy -N4 --priority=1000000)
}

# components_are RUN NODES NODES
components_are() {
	runs_again "$job" "$1" "$(hostnames "$2" | wc -l)"
	same "$(squeue -h -t running -S i -o %N | xargs)" "$2 $3"
	same "$(squeue -h -t running -o %e | xargs)" "$end"
	is PENDING "$rival"
}

@test "all components fail over, each in its rack, whichever loses a node" {
	heterogeneous 1
	scontrol update nodename=n08 state=drain reason=test
	scontrol requeue "$job"
	components_are 1 n01 "n[07,09-11]"
	same "$(run_field "$job" 1 3) $(run_field "$job" 1 4)" "1 n08=n11"
	kill_node n01
	components_are 2 n02 "n[07,09-11]"
	mark "$job" n09
	scontrol requeue "$job"
	components_are 3 n02 "n[07,10-12]"
	same "$(nodes_out)" "n[01,08]"
}

@test "a heterogeneous job's failover outlasts a reconfigure, and a crash that makes Slurm forget it" {
	heterogeneous 4
	reconfigure
	cp --preserve=timestamps "$LAB_DIR"/state/{job,node}_state "$GATES"
	stall_failover n08 n09
	reconfigure
	holding "$job $((job + 1))"
	lab crash slurmctld
	cp --preserve=timestamps "$GATES"/{job,node}_state "$LAB_DIR/state"
	lab start slurmctld
	rm "$GATES/epilog.closed"
	components_are 1 "n[01-04]" "n[07,09-11]"
}

@test "Slurm refuses the second component for a while: the first does not start without it" {
	heterogeneous 1
	scontrol update partition=train maxnodes=2
	set_down n08
	taken_back() { (($(job_field "$job" RestartCnt) > 1)); }
	eventually taken_back
	scontrol update partition=train maxnodes=unlimited
	eventually started_again
	components_are "$(latest_run "$job")" n01 "n[07,09-11]"
	same "$(wc -l <"$LAB_DIR/jobs/$job.runs")" 2
}

@test "a survivor that a failover has let go, and another job has taken, is not planned with again" {
	for restart in true reconfigure; do
		scontrol update nodename='n[03-06,08-12]' state=drain reason=test
		job=$(train -N2 -x n07 : -N1 -x 'n[01-06]' --gpus-per-node=4 --time=60)
		runs_again "$job" 0 2
		scontrol update nodename='n[08-09]' state=resume
		freeze n07
		set_down n02
		rival=$(started -w n01)
		scontrol update nodename=n03 state=resume
		$restart
		lab repair n07
		eventually started_again
		runs_again "$job" "$(latest_run "$job")" 2
		same "$(wc -l <"$LAB_DIR/jobs/$job.runs")" 2
		same "$(squeue -h -t running -S i -o %N | xargs)" "n[08-09] n07 n01"
		BATS_TEST_COMPLETED=1 reset_lab
	done
}

@test "a job that has no spare yet keeps its whole place in the slice" {
	scontrol update nodename='n[06-12]' state=drain reason=test
	training 4 -x n05
	rival=$(occupy -N1 -w n05 --priority=1000000)
	set_down n02
	# The scheduler has had its chance once it has started a later job.
	scontrol update nodename=n07 state=resume
	started -w n07
	is PENDING "$rival"
	scontrol update nodename=n06 state=resume
	runs_again "$job" 1
	same "$(nodes_of "$job") $(run_field "$job" 1 4)" "n[01,03-04,06] n02=n06"
}

@test "a marked job restarts in place, or without a marked node that is frozen and in service" {
	training 4 -x 'n[07-12]'
	rival=$(occupy -N4 -x 'n[07-12]' --priority=1000000)
	mark "$job"
	scontrol requeue "$job"
	runs_again "$job" 1
	same "$(nodes_of "$job") $(job_field "$job" Admin_Comment)" "n[01-04] (null)"
	freeze n01
	mark "$job" n01
	scontrol requeue "$job"
	runs_again "$job" 2
	same "$(nodes_of "$job")" "n[02-05]"
	prints_nothing nodes_out
}

@test "a job that named the marked node is left to Slurm" {
	job=$(started -w 'n[01-02]')
	mark "$job" n02
	scontrol requeue "$job"
	queues_as_usual "$job"
	output_lacks "failover of JobId=$job " controller_log
}

@test "an array's throttle and a job's licences stay taken, and are free again afterwards" {
	array=$(TRAIN_MODE=polite train -N2 --array=0-3%2 --licenses=solver -x 'n[07-12]')
	eventually running_count 2
	job=$(squeue -h -w n01 -o %A)
	runs_again "$job" 0 2
	scontrol update "job=${array}_[2-3]" excnodelist= licenses=
	rival=$(occupy --licenses=solver --priority=1000000)
	# The old run ends, and the only spare is slow to answer.
	set_down n06
	freeze n05
	set_down n01
	eventually is PENDING "$job"
	keeps_waiting "$rival"
	running_count 1
	lab repair n05
	runs_again "$job" 1 2
	running_count 2

	mark "$job" "" "$array"
	scontrol requeue "$job"
	runs_again "$job" 2 2
	scancel -Q "$job"
	eventually is RUNNING "$rival"
	eventually running_count 3
}

@test "squeue shows the time that is left, also after a suspension" {
	export SLURM_TIME_FORMAT=%s
	training 4
	end=$(job_field "$job" EndTime)
	set_down n01
	runs_again "$job" 1
	left_is_true() {
		local now=$EPOCHSECONDS left
		left=$(squeue -h -j "$job" -o %L)
		((10#${left%:*} * 60 + 10#${left#*:} == end - now))
	}
	PATIENCE=10 eventually left_is_true
	scontrol suspend "$job"
	scontrol resume "$job"
	end=$(job_field "$job" EndTime)
	PATIENCE=10 eventually left_is_true
	set_down n02
	runs_again "$job" 2
	same "$(job_field "$job" EndTime)" "$end"
}

@test "a job that requeues itself near its limit gets a fresh one, though a node is drained" {
	export SLURM_TIME_FORMAT=%s
	TRAIN_MODE=polite training 2 --time=5 --signal=B:CONT@280
	scontrol update nodename=n02 state=drain reason=test
	scontrol requeue "$job"
	queues_as_usual "$job"
	scontrol update "job=$job" starttime=now
	runs_again "$job" 1
	same $(($(job_field "$job" EndTime) - $(job_field "$job" StartTime))) 300
}
