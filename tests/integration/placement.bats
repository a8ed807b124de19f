#!/usr/bin/env bats
# The rule, whoever asks and however, on three racks.

load helpers

setup_file() {
	start_lab --racks 3 --conf FullRackPartitions=bench \
		--slurm-conf 'PartitionName=bench Nodes=ALL' \
		--slurm-conf 'PartitionName=tail Nodes=n[0011-0018]' \
		--slurm-conf 'PartitionName=one Nodes=n[0001-0018]' \
		--slurm-conf 'PartitionName=gang Nodes=n[0001-0018] OverSubscribe=FORCE:2'
}

teardown() {
	reset_lab
}

teardown_file() {
	stop_lab
}

@test "-N32 --segment=16 takes 16 nodes of each of two racks" {
	same "$(spread "$(started -N32 --segment=16)")" "r001:16 r002:16"
}

@test "-N36 --segment=12 gives 12+12+12, also after a reconfigure" {
	job=$(started -N36 --segment=12)
	same "$(spread "$job")" "r001:12 r002:12 r003:12"
	reconfigure
	same "$(spread "$job")" "r001:12 r002:12 r003:12"
	scancel "$job"
	same "$(spread "$(started -N36 --segment=12)")" "r001:12 r002:12 r003:12"
}

@test "without --segment, a job takes the fewest racks and waits for them" {
	same "$(spread "$(started -N20)")" "r001:16 r002:4"
	same "$(spread "$(started -N13)")" "r003:13"
	keeps_waiting "$(occupy -N14)"
}

@test "small jobs pack, so that whole slices stay free" {
	for size in 3 5 1 4 2; do
		started -N$size
	done
	same "$(usage)" "r001:15"
	started -N32 --segment=16
}

@test "an array of one-node jobs stops at the slices" {
	job=$(occupy --array=1-54)
	eventually running_count 48
	keeps_waiting "${job}_54"
	same "$(usage)" "r001:16 r002:16 r003:16"
}

@test "-w may name a spare, and waits while the slice is full" {
	first=$(started -N16 -w 'n[0003-0018]')
	second=$(occupy -w n0001)
	keeps_waiting "$second"
	scancel "$first"
	eventually is RUNNING "$second"
	same "$(nodes_of "$second")" n0001
}

@test "-w for a whole rack is refused" {
	run ! occupy -w 'n[0001-0017]'
	contains "$output" "not available"
}

@test "-x moves the slice within the rack" {
	same "$(nodes_of "$(started -N16 -x 'n[0001-0002],n[0019-0054]')")" "n[0003-0018]"
}

@test "a partition of a full rack's last nodes waits, and is not refused" {
	first=$(started -N10 -w 'n[0001-0010]')
	second=$(occupy -p tail -N8)
	keeps_waiting "$second"
	scancel "$first"
	eventually is RUNNING "$second"
}

@test "--gpus and -n find their own number of nodes" {
	same "$(spread "$(started --gpus=64)")" "r001:16"
	same "$(spread "$(started -n 272 --gpus-per-node=1)")" "r002:16 r003:1"
	slurm_refuses occupy --gpus=196
	slurm_refuses occupy -n 769
}

@test "--gpus with --segment" {
	same "$(spread "$(started --gpus=96 --segment=12)")" "r001:12 r002:12"
	run ! occupy --gpus=80 --segment=16
	contains "$output" "20 nodes are not a multiple"
}

@test "a range gets as many nodes as the slices have" {
	same "$(spread "$(started -N 2-54)")" "r001:16 r002:16 r003:16"
}

@test "a range with --segment gets whole segments, and a list of sizes one of them" {
	same "$(spread "$(started -N 10-30 --segment=12)")" "r001:12 r002:12"
	same "$(spread "$(started -N 8,16,32)")" "r003:16"
}

@test "jobs that share nodes use no more of them" {
	occupy -p one --array=1-72 --gpus-per-node=1
	eventually running_count 64
	keeps_waiting "$(occupy -p one --gpus-per-node=1)"
	same "$(usage)" "r001:16"
}

@test "an oversubscribed partition doubles up on the slice, not on the spares" {
	started -p gang -N16 -n256 --gpus-per-node=1
	started -p gang -N2 -n32 --gpus-per-node=1
	same "$(usage)" "r001:16"
}

@test "the components of a heterogeneous job share the slices" {
	het() {
		sbatch --parsable -o /dev/null -t 60 -p one -N10 --gpus-per-node=4 : -p one -N"$1" \
			--gpus-per-node=4 --wrap 'exec sleep 3000'
	}
	job=$(het 6)
	eventually running_count 2
	same "$(usage)" "r001:16"
	scancel "$job"
	eventually queue_is_empty
	job=$(het 8)
	cycles=$(backfill_cycles)
	eventually backfill_has_passed "$job" $((cycles + 3))
	prints_nothing squeue -h -t running
}

@test "a reservation may cover spares, and its jobs obey the rule" {
	scontrol create reservation reservationname=all start=now duration=60 "users=$(id -un)" nodecnt=18
	same "$(scontrol -o show reservation all | grep -oP ' Nodes=\K\S+')" "n[0001-0018]"
	started --reservation=all -N16
	keeps_waiting "$(occupy --reservation=all -N1)"
}

@test "a reservation of the spares takes nothing from the slice" {
	scontrol create reservation reservationname=two start=now duration=60 "users=$(id -un)" \
		'nodes=n[0001-0002]'
	same "$(nodes_of "$(started -p one -N16)")" "n[0003-0018]"
	keeps_waiting "$(occupy --reservation=two -N2)"
}

@test "FullRackPartitions may use all 18" {
	same "$(spread "$(started -p bench -N36 --segment=18)")" "r001:18 r002:18"
	same "$(spread "$(started -p bench -N17)")" "r003:17"
}

@test "--exclusive=topo keeps others out of the rack" {
	same "$(spread "$(started -N2 --exclusive=topo)")" "r001:2"
	same "$(spread "$(started -N2)")" "r002:2"
}

@test "a down node promotes a spare, and too many make a job wait, not fail" {
	set_down 'n[0001-0002]'
	job=$(started -p one -N16)
	same "$(nodes_of "$job")" "n[0003-0018]"
	scancel "$job"
	set_down n0003
	job=$(occupy -p one -N16 --segment=16)
	keeps_waiting "$job"
	lab repair n0001
	eventually is RUNNING "$job"
}

@test "srun and salloc obey the rule" {
	same "$(srun -N16 --segment=8 --gpus-per-node=4 printenv SLURM_TOPOLOGY_ADDR | cut -d. -f1 | sort -u)" r001
	run ! salloc -N18 --segment=18 true
	contains "$output" "at most 16 nodes"
}

@test "a refusal gives the reason and the nearest request that works" {
	# From 26.05 on, sbatch itself refuses -N20.
	run ! occupy --gpus=80 --segment=16
	contains "$output" "20 nodes are not a multiple of --segment=16. Try -N16 --segment=16"
	run ! occupy -N54
	contains "$output" "at most 48 nodes"
	run ! occupy --segment=18
	contains "$output" "--segment=16"
	occupy -N18 --segment=18 -p train,bench --hold
}

@test "a waiting job cannot be resized into one that could never run" {
	job=$(occupy -N16 --segment=16 --hold)
	slurm_refuses scontrol update "job=$job" numnodes=20-20
	scontrol update "job=$job" numnodes=32-32
}
