#!/usr/bin/env bats
# Backfill and preemption.

load helpers

teardown() {
	show_cluster
	stop_lab
}

start_epoch() {
	SLURM_TIME_FORMAT=%s job_field "$1" StartTime
}

has_forecast() {
	[[ $(start_epoch "$1") =~ ^[0-9]+$ ]]
}

# One more small job; they outlast the test.
feed_until_running() {
	is RUNNING "$1" || { occupy -N1 --time=30 >/dev/null && sleep 0.4 && false; }
}

@test "under a stream of small jobs, a job that needs every rack starts when backfill says" {
	start_lab --racks 2
	# Both racks have room, and spares, that a small job could get into.
	for nodes in 'n[0001-0008]' 'n[0019-0030]'; do
		sbatch -Q -w "$nodes" --gpus-per-node=4 -t 1 -o /dev/null --wrap 'sleep 25'
	done
	eventually running_count 2
	big=$(occupy -N32 --segment=16 --priority=1000)
	eventually has_forecast "$big"
	promised=$(start_epoch "$big")
	PATIENCE=120 eventually feed_until_running "$big"
	(($(start_epoch "$big") <= promised))
	running_count 1
	(($(squeue -h -t pending | wc -l) > 10))
}

@test "backfill still fills the gap with jobs that end in time" {
	start_lab --racks 1
	started -N8 --time=60
	big=$(occupy -N16 --priority=1000)
	eventually has_forecast "$big"
	keeps_waiting "$(occupy -N1 --time=120)"
	started -N8 --time=10
	same "$(usage)" r001:16
}

@test "a job that names a spare is not starved by later jobs" {
	start_lab --racks 1
	first=$(started -N15)
	second=$(started -N1)
	waiting=$(occupy -w 'n[0017-0018]' --priority=1000)
	later=$(occupy -N1 --time=600)
	eventually has_forecast "$waiting"
	scancel "$second"
	keeps_waiting "$later"
	scancel "$first"
	eventually is RUNNING "$waiting"
}

@test "a job that excludes a busy node is not starved by later jobs" {
	start_lab --racks 1
	first=$(started -w n0001)
	big=$(occupy -N16 -x n0001 --priority=1000)
	keeps_waiting "$(occupy -N1 --time=600)"
	scancel "$first"
	eventually is RUNNING "$big"
}

with_preemption() {
	start_lab --racks 1 --slurm-conf PreemptType=preempt/partition_prio --slurm-conf "PreemptMode=$1" \
		--slurm-conf 'PartitionName=urgent Nodes=ALL PriorityTier=10 PreemptMode=OFF'
}

@test "an urgent job preempts the fewest, and does not take the spares" {
	with_preemption REQUEUE
	occupy -N4 --array=1-4
	eventually running_count 4
	started -p urgent -N2
	same "$(squeue -h -r -p train -t running | wc -l)" 3
	same "$(usage)" r001:14
}

@test "a preempted job is not failed over, though a node of it is drained" {
	with_preemption REQUEUE
	TRAIN_MODE=polite training 16
	scontrol update nodename=n0003 state=drain reason=test
	started -p urgent -N2
	queues_as_usual "$job"
	output_lacks "nvl72: failover" controller_log
}

@test "a suspended job still counts against the slice" {
	with_preemption SUSPEND,GANG
	low=$(started -N16 -n256 --gpus-per-node=1)
	started -p urgent -N2 -n32 --gpus-per-node=1
	eventually is SUSPENDED "$low"
	same "$(srack --json | jq -r '.racks[0].map')" '################ss'
}
