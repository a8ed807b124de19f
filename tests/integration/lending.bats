#!/usr/bin/env bats
# Borrowers on spares and reserve racks, and how they are recalled.

load helpers
load watching

setup_file() {
	start_watched_lab --racks 3 --conf 'ReserveRacks=1 LendPartitions=scavenge FullRackPartitions=bench' \
		--slurm-conf 'PartitionName=scavenge Nodes=ALL' --slurm-conf 'PartitionName=bench Nodes=ALL'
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

borrowing() {
	started -p scavenge "$@"
}

was_requeued() {
	[[ $(job_field "$1" State)/$(job_field "$1" RestartCnt) == PENDING/1 ]]
}

still_runs() {
	same "$(job_field "$1" State)/$(job_field "$1" RestartCnt)" RUNNING/0
}

map_of() {
	srack status --json "$1" | jq -r '.racks[0].map'
}

@test "borrowers get the spares and the reserve rack, and ordinary jobs lose nothing" {
	whole=$(borrowing -N18)
	same "$(spread "$whole")" r003:18
	spares=$(borrowing -N4)
	same "$(nodes_of "$spares")" 'n[0017-0018,0035-0036]'
	extra=$(occupy -p scavenge -N1)
	keeps_waiting "$extra"
	started -N1
	started -N31
	same "$(map_of r001)" '################LL'
	json_has '.racks[2] | .reserve and .lent == 18' srack status --json
	still_runs "$whole"
	still_runs "$spares"
}

@test "a borrower that could never fit is refused" {
	run ! sbatch -p scavenge -N23 --wrap true
	contains "$output" "at most 22 nodes"
}

@test "a failover takes the unlent spare first, and then recalls a borrower after a checkpoint" {
	training 16 -w n0001
	main=$job
	saving save -p scavenge -N1 -n2 -w n0017 --checkpoint-signal=USR1
	lab fault xid n0003 79
	runs_again "$main" 1
	same "$(run_field "$main" 1 4)" n0003=n0018
	still_runs "$job"
	lab fault xid n0004 79
	runs_again "$main" 2
	same "$(run_field "$main" 2 4)" n0004=n0017
	was_requeued "$job"
	happened checkpoint "\"job_id\":$job"
}

@test "the fewest borrowers go: one job, and not the two that share the other spare" {
	training 16 -w n0001
	first=$(borrowing -N1 -w n0017 --gpus-per-node=1)
	second=$(borrowing -N1 -w n0017 --gpus-per-node=1)
	alone=$(TRAIN_MODE=stubborn train -p scavenge -N1 -w n0018)
	eventually tasks_started "$alone" 0 1
	kill_node n0005
	runs_again "$job" 1
	same "$(run_field "$job" 1 4)" n0005=n0018
	was_requeued "$alone"
	still_runs "$first"
	still_runs "$second"
}

@test "a segment moves to the lent reserve rack, and only as many borrowers go as must" {
	training 32 --segment=16
	big=$(borrowing -N16)
	small=$(borrowing -N2 -w 'n[0053-0054]')
	set_down 'n[0017-0018]'
	kill_node n0002
	runs_again "$job" 1
	same "$(spread "$job")" "r002:16 r003:16"
	was_requeued "$big"
	still_runs "$small"
}

@test "an idle slice node fails, and a waiting job needs the lent spare" {
	started -N16 -w n0019
	reserve=$(borrowing -N18 -w 'n[0037-0054]')
	one=$(borrowing -N1 -w n0017)
	two=$(borrowing -N1 -w n0018)
	set_down n0001
	started -N4
	still_runs "$one"
	started -N12
	was_requeued "$one"
	still_runs "$two"
	still_runs "$reserve"
}

@test "a job that waits for a whole slice does not also wait for the borrower in it" {
	started -N16 -w n0019
	borrowing -N18 -w 'n[0037-0054]'
	pair=$(borrowing -N2 -w 'n[0017-0018]')
	set_down n0001
	small=$(started -N4)
	job=$(occupy -N16)
	eventually was_requeued "$pair"
	scancel "$small"
	eventually is RUNNING "$job"
}

@test "a named node and a full rack are recalled too; a borrower that cannot be requeued ends" {
	once=$(borrowing -N1 -w n0017 --no-requeue)
	started -N1 -w n0017
	same "$(job_field "$once" State)" PREEMPTED
	other=$(borrowing -N2 -w 'n[0035-0036]')
	borrowing -N18 -w 'n[0037-0054]'
	started -p bench -N18
	was_requeued "$other"
}

@test "a borrower that saves and exits 0 is requeued, not completed" {
	saving exit -p scavenge -w 'n[0017-0018]' --checkpoint-profile=megatron
	started -N1 -w n0017
	eventually was_requeued "$job"
}

@test "lent nodes are still known after a reconfigure" {
	training 16 -w n0001
	pair=$(borrowing -N2 -w 'n[0017-0018]')
	reconfigure
	same "$(map_of r001)" '################LL'
	kill_node n0002
	runs_again "$job" 1
	was_requeued "$pair"
}
