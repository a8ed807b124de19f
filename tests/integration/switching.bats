#!/usr/bin/env bats
# A cluster with running jobs takes up the suite, and gives it up; and one with configless nodes.

load helpers
load watching

teardown() {
	show_cluster
	stop_lab
}

use_suite() {
	cp "$SLURM_CONF" "$LAB_DIR/etc/stock.conf"
	sed -i '/^TopologyPlugin=/d' "$SLURM_CONF"
	grep -v '^\(PluginDir\|SelectType\|Epilog\)=' "$ROOT/etc/slurm.conf.example" >>"$SLURM_CONF"
	cp "$ROOT/etc/plugstack.conf.example" "$LAB_DIR/etc/plugstack.conf"
}

use_stock() {
	cp "$LAB_DIR/etc/stock.conf" "$SLURM_CONF"
	rm "$LAB_DIR/etc/plugstack.conf"
}

# The job's nodes, as a new step's ranks have them.
ranks_of() {
	srun --jobid="$1" --overlap -N "$(job_field "$1" NumNodes)" --ntasks-per-node=1 -l printenv SLURMD_NODENAME | sort -n
}

all_answer() {
	local states
	states=$(sinfo -h -o %T) && [[ -n $states && $states != *unknown* && $states != *'*'* ]]
}

@test "to the suite and back: no job is lost, not even one that has a whole rack" {
	start_lab --stock --racks 3
	whole=$(started -w 'n[0001-0018]')
	training 16
	waiting=$(occupy -N32 --segment=16)
	ranks=$(ranks_of "$whole")

	use_suite
	# This cluster has neither cgroups nor srackd.
	json_has '.ok and (.warnings | all(test("without cgroups|cannot reach srackd")))' srack check --json
	reconfigure
	eventually all_answer
	same "$(racks_now)" "r001:18/0 r002:18/2 r003:18/2"
	same "$(ranks_of "$whole")" "$ranks"
	keeps_waiting "$waiting"
	set_down "$(node_of "$job" 2)"
	runs_again "$job" 1

	use_stock
	scontrol shutdown slurmctld
	eventually lab start slurmctld
	reconfigure
	eventually all_answer
	run -1 srack
	contains "$output" "TopologyPlugin=topology/nvl72"
	same "$(ranks_of "$whole")" "$ranks"
	same "$(squeue -h -S i -O State,RestartCnt | xargs)" "RUNNING 0 RUNNING 1 PENDING 0"
	scancel "$whole"
	eventually is RUNNING "$waiting"
}

@test "srack check says beforehand which jobs a switch would reorder, either way" {
	file=$(interleaved)
	sed -i s/BlockSizes=1/BlockSizes=18/ "$file"
	start_lab --stock --topology "$file"
	started -N8
	wide=$(started -N32 --segment=16)
	use_suite
	run -0 srack check
	contains "$output" "would reorder the ranks of the later steps of 1 running job ($wide)"

	scancel "$wide"
	eventually running_count 1
	output_lacks reorder srack check
	reconfigure
	wide=$(started -N32 --segment=16)
	output_lacks reorder srack check
	use_stock
	run srack check
	contains "$output" "1 running job ($wide)"
}

@test "the order of slurm.conf's lines changes no rank" {
	start_lab --racks 2
	sed -i '/^NodeName=n0001 /{h;d};/^NodeName=n0036 /G' "$SLURM_CONF"
	reconfigure
	same "$(nodes_of "$(started -N32)")" "n[0001-0016,0019-0034]"
}

@test "configless nodes notice an Xid and fail over" {
	unshare --mount true || skip "it needs root, for a mount namespace"
	start_watched_lab --racks 1 --configless --conf DeadAfter=20
	[[ -e $LAB_DIR/spool/n0001/conf-cache/plugstack.conf && ! -e $LAB_DIR/spool/n0001/conf-cache/nvl72.conf ]]
	training 16
	lab fault xid n0004 79
	runs_again "$job" 1
	same "$(run_field "$job" 1 4)" n0004=n0017
}
