#!/usr/bin/env bats
# Without spares, jobs fare as under topology/block. The scenarios follow the block tests of Slurm's
# own test suite, 150_1 to 150_3, and each runs on both plugins.

load helpers

teardown() {
	show_cluster
	stop_lab
}

# on_both FUNCTION FIRST-BLOCK SECOND-BLOCK: two blocks of four nodes, which have no spares.
on_both() {
	local plugin file
	file=$(test_file topology.conf "BlockName=b1 Nodes=node[$2]" "BlockName=b2 Nodes=node[$3]" BlockSizes=4,8)
	for plugin in --stock --no-srackd; do
		echo "with $plugin"
		stop_lab
		start_lab --topology "$file" $plugin
		"$1"
	done
}

completes() {
	timeout 60 sbatch --wait --exclusive -o /dev/null "$@" --wrap true
}

sizes() {
	local reason=Resources
	! slurm_at_least 26.05 || reason="No suitable topology unit found"
	has_reason() { [[ $(squeue -h -j "$job" -o %r | tr _ ' ') == "$reason" ]]; }
	started --exclusive -N2
	started --exclusive -N3
	job=$(occupy --exclusive -N3)
	keeps_waiting "$job"
	eventually has_reason
	reset_lab

	started --exclusive -N3
	started --exclusive -N5
	reset_lab

	started --exclusive -N4 --segment=2
	slurm_refuses occupy --exclusive -N5 --segment=2
}

@test "a job waits for a block, spans two if it must, and is a multiple of its segment" {
	on_both sizes 1-4 5-8
}

lists() {
	completes -N4 --segment=2 -w 'node[1-4]'
	completes -N4 --segment=2 -w 'node[1,2,5,6]'
	completes -N6 --segment=3 -w 'node[1-8]'
	completes -N6 --segment=3 -w 'node[1-3,5-7]'
	slurm_refuses occupy --exclusive -N6 --segment=3 -w 'node[1-6]'
	slurm_refuses occupy --exclusive -N6 --segment=3 -w 'node[1-5]'
}

@test "segments from a list of nodes" {
	require_slurm 25.11
	on_both lists 1-4 5-8
}

hosts_by_task() {
	srun "$@" -m block -l printenv SLURMD_NODENAME | sort -n | awk '{ print $2 }' | xargs
}

task_order() {
	same "$(hosts_by_task -N8 -n8 --exclusive)" "node1 node3 node5 node7 node2 node4 node6 node8"
	job=$(started -N8 --exclusive)
	same "$(hosts_by_task --jobid="$job" -N3 -n3)" "node1 node3 node5"
	same "$(hosts_by_task --jobid="$job" -N3 -n3)" "node2 node4 node6"
}

@test "tasks follow the blocks, and so do successive steps" {
	require_slurm 26.05
	on_both task_order 1,3,5,7 2,4,6,8
}
