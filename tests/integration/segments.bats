#!/usr/bin/env bats
# What later Slurm releases add to --segment and to requeueing; on two pairs of racks.

load helpers

setup_file() {
	local later=()
	locate_slurm
	! slurm_at_least 25.11 || later=(--slurm-conf SlurmctldParameters=enable_expedited_requeue)
	printf 'BlockName=r%s Nodes=n[%04d-%04d]\n' 1 1 18 2 19 36 3 37 54 4 55 72 >"$BATS_FILE_TMPDIR/topology.conf"
	echo BlockSizes=18,36,72 >>"$BATS_FILE_TMPDIR/topology.conf"
	start_lab --topology "$BATS_FILE_TMPDIR/topology.conf" "${later[@]}"
}

teardown() {
	reset_lab
}

teardown_file() {
	stop_lab
}

@test "a one-node job never lands on a spare" {
	started -N64 --segment=16
	keeps_waiting "$(occupy -N1)"
	keeps_waiting "$(occupy --gpus=1)"
	keeps_waiting "$(occupy -w n0018)"
}

@test "-w with more nodes than the job needs is a pool" {
	same "$(spread "$(started -N8 -w 'n[0001-0005,0019-0023]')")" "r1:5 r2:3"
	same "$(spread "$(started -N32 --segment=16 -w 'n[0037-0072]')")" "r3:16 r4:16"
	same "$(srack plan --json -N2 -w 'n[0030-0036]' | jq -r .nodes)" 'n[0030-0031]'
	job=$(occupy -N1 -w 'n[0053-0054]')
	keeps_waiting "$job"
	contains "$(srack why "$job")" "1 group of 1 node, all in one rack; 0 are free. 1 rack is too full."
}

@test "a segment of two slices takes a pair of racks, and fails over inside them" {
	started -w n0001
	training 32 --segment=32
	same "$(spread "$job")" "r3:16 r4:16"
	set_down n0040
	runs_again "$job" 1
	same "$(spread "$job")" "r3:16 r4:16"
	job=$(occupy -N32 --segment=32)
	keeps_waiting "$job"
	contains "$(srack why "$job")" "2 slices of 16 nodes, each in one rack; 1 is free. 3 racks are too full."
	run ! occupy -N72 --segment=36
	contains "$output" "Try -N32 --segment=16"
}

@test "tasks are told their segment of two slices, and their own rack" {
	# shellcheck disable=SC2016 # for the tasks' shell
	run -0 sbatch -W -N64 --segment=32 -o "$LAB_DIR/places" --wrap 'srun sh -c "echo \$NVL72_SEGMENT \$NVL72_RACK"'
	same "$(sort "$LAB_DIR/places" | uniq -c | xargs)" "16 0 r1 16 0 r2 16 1 r3 16 1 r4"
}

@test "--spread-segments: a rack for each, also after a failover" {
	require_slurm 25.11
	training 8 --segment=4 --spread-segments
	same "$(spread "$job")" "r1:4 r2:4"
	set_down 'n[0002-0018]'
	runs_again "$job" 1
	same "$(spread "$job")" "r2:4 r3:4"
	job=$(occupy -N16 --segment=4 --spread-segments)
	keeps_waiting "$job"
	contains "$(srack why "$job")" "4 groups of 4 nodes, each in one rack; 3 are free."
	run ! occupy -N20 --segment=4 --spread-segments
	contains "$output" "Try -N16 --segment=4 --spread-segments"
}

@test "--consolidate-segments waits for one pair of racks" {
	require_slurm 25.11
	first=$(started -w n0001)
	started -w n0072
	job=$(occupy -N32 --segment=16 --consolidate-segments)
	keeps_waiting "$job"
	contains "$(srack why "$job")" "as small a BlockSizes group"
	scancel "$first"
	eventually is RUNNING "$job"
	same "$(spread "$job")" "r1:16 r2:16"
}

@test "a segment larger than its job is ignored" {
	require_slurm 26.05
	same "$(srack plan --json -N3 --segment=16 | jq -r .nodes)" 'n[0001-0003]'
	same "$(spread "$(started -N3 --segment=16)")" r1:3
}

@test "--requeue=expedite fails over like any job, though other racks are free" {
	require_slurm 25.11
	training 16 --requeue=expedite
	kill_node n0003
	runs_again "$job" 1
	same "$(nodes_of "$job") $(run_field "$job" 1 3)" "n[0001-0002,0004-0017] 1"
	scontrol update nodename=n0005 state=drain reason=test
	scontrol requeue "$job"
	runs_again "$job" 2
	same "$(nodes_of "$job")" "n[0001-0002,0004,0006-0018]"
}
