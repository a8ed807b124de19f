#!/usr/bin/env bats
# Other topologies and settings; each test has its own cluster.

load helpers

teardown() {
	show_cluster
	stop_lab
}

# The racks of a job's tasks, in rank order, as "16 16".
rank_runs() {
	sort -n "$(tasks_file "$1" 0)" | cut -d' ' -f2 | racks_of_nodes | uniq -c | awk '{ print $1 }' | xargs
}

check_interleaved() {
	local jobs=()
	for _ in 1 2 3 4; do
		jobs+=("$(started -N16)")
		[[ $(spread "${jobs[-1]}") =~ ^[^\ ]+:16$ ]]
	done
	same "$(usage | grep -o :16 | wc -l)" 4
	scancel "${jobs[@]}"
	training 32
	same "$(rank_runs "$job")" "16 16"
}

@test "Azure's topology, unchanged: a rack a job, and consecutive ranks together" {
	require_shared_data
	start_lab --topology "$SHARED_DATA/topology/azure-interleaved.conf"
	check_interleaved
}

@test "interleaved names: a rack a job, and consecutive ranks together" {
	start_lab --topology "$(interleaved)"
	check_interleaved
}

@test "-N64 --segment=8: every run of eight ranks shares a rack, also after a failover" {
	start_lab --topology "$(interleaved)"
	training 64 --segment=8
	same "$(rank_runs "$job")" "16 16 16 16"
	kill_node hpc-6
	runs_again "$job" 1
	mv "$(tasks_file "$job" 1)" "$(tasks_file "$job" 0)"
	same "$(rank_runs "$job")" "16 16 16 16"
}

@test "a script that picks -N72 --segment=18 is told of 16 and FullRackPartitions" {
	start_lab --racks 4 --controller-only
	run ! occupy -N72 --segment=18
	contains "$output" "at most 16 nodes"
	contains "$output" "Try -N64 --segment=16"
	contains "$output" FullRackPartitions
}

@test "16 nodes in no block are no rack, and still take other jobs" {
	start_lab --racks 1 --controller-only --slurm-conf 'NodeName=x[01-16] NodeAddr=127.0.0.1 State=CLOUD' \
		--slurm-conf 'PartitionName=loose Nodes=x[01-16]'
	job=$(allocated -N16 --segment=16)
	same "$(spread "$job")" r001:16
	keeps_waiting "$(occupy -N16 --segment=16)"
	keeps_waiting "$(occupy -N16)"
	run ! occupy -p loose -N16 --segment=16
	contains "$output" "needs racks"
	scancel -t pending -u "$(id -un)"
	for options in "-N1" "-p loose -N8" "-w x[15-16]"; do
		read -ra options <<<"$options"
		job=$(allocated "${options[@]}")
		[[ $(spread "$job") == none:* ]]
	done
}

@test "a catch-all block of 40 is no rack" {
	start_lab --topology "$(test_file topology.conf 'BlockName=unknown Nodes=x[01-40]' 'BlockName=r1 Nodes=n[01-18]' BlockSizes=18)"
	contains "$(controller_log)" "topology.conf:1: block unknown has 40 nodes"
	contains "$(srack check)" IgnoreBlocks
	same "$(srack --json | jq -r '[.racks[].name] | join(" ")')" r1
	same "$(spread "$(started -N16 --segment=16)")" r1:16
	keeps_waiting "$(occupy -N16 --segment=16)"
	slurm_refuses occupy -N32 --segment=16
}

@test "scontrol show topology and SLURM_TOPOLOGY_ADDR are those of topology/block" {
	file=$(test_file topology.conf BlockName=a{1,2,3,4}' Nodes=' BlockSizes=2,4,8)
	sed -i -E 's/^BlockName=a(.) Nodes=/&a\1n[1-2]/' "$file"
	describe() {
		scontrol show topology
		if slurm_at_least 25.05; then
			scontrol show topology block=a2
			scontrol show topology node=a3n1
		else
			scontrol show topology a2
			scontrol show topology a3n1
		fi
		srun -w a2n1 printenv SLURM_TOPOLOGY_ADDR SLURM_TOPOLOGY_ADDR_PATTERN
	}
	start_lab --topology "$file" --stock
	expected=$(describe)
	contains "$expected" "AggregatedBlock=a[1-2]"
	stop_lab
	start_lab --topology "$file"
	same "$(describe)" "$expected"

	# A client that still has topology/block reads the same.
	sed 's|topology/nvl72|topology/block|' "$SLURM_CONF" >"$LAB_DIR/etc/stock.conf"
	same "$(SLURM_CONF=$LAB_DIR/etc/stock.conf scontrol show topology)" "$(scontrol show topology)"

	# BlockSizes keeps a job of two racks inside a pair.
	started -w a1n1
	same "$(spread "$(started -N4)")" "a3:2 a4:2"
}

@test "lighter racks and nodes go first" {
	start_lab --racks 2
	scontrol update 'nodename=n[0001-0020]' weight=10
	same "$(nodes_of "$(started -N4)")" "n[0021-0024]"
}

@test "a job stays in one fabric, and the reserve stays free" {
	start_lab --racks 5 --conf ReserveRacks=1 --conf 'FabricName=a Racks=r[001-002]' \
		--conf 'FabricName=b Racks=r[003-005]'
	same "$(srack --json | jq -r '[.racks[] | select(.reserve).name] | join(" ")')" "r002 r005"
	same "$(spread "$(started -N32 --segment=16)")" "r003:16 r004:16"
	same "$(spread "$(started -N16)")" "r001:16"
	keeps_waiting "$(occupy -N1)"
	run ! occupy -N64
	contains "$output" "at most 48 nodes"
}

@test "the reserve never takes a partition's last rack" {
	start_lab --racks 3 --conf ReserveRacks=1 --slurm-conf 'PartitionName=debug Nodes=n[0037-0054]'
	same "$(srack --json | jq -r '.racks[] | select(.reserve).name')" r002
	started -N16 -x 'n[0037-0054]'
	same "$(spread "$(started -p debug -N16)")" r003:16
}

@test "a Catalina rack gives 32 of its 36 nodes" {
	start_lab --topology "$(test_file topology.conf 'BlockName=c1 Nodes=c[01-36]')" --conf Platform=catalina
	same "$(spread "$(started -N32 --segment=32 --gpus-per-node=2)")" c1:32
	keeps_waiting "$(occupy --gpus-per-node=2 --exclusive)"
	same "$(srack --json | jq '.racks[0].spare')" 4
}

@test "523 racks: 32,768 GPUs fit, and one more slice does not" {
	start_lab --racks 523 --controller-only --conf ReserveRacks=2%
	contains "$(srack | tail -n 1)" "523 racks, 11 in reserve"
	run -0 occupy --test-only -N8192 --segment=16
	contains "$output" "to start at"
	slurm_refuses occupy --test-only -N8208 --segment=16
}
