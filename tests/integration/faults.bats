#!/usr/bin/env bats
# Verdicts on nodes: no one tells Slurm anything here.

load helpers
load watching

setup_file() {
	start_watched_lab --racks 2 --conf 'DeadAfter=3 MaxFailovers=2 AlarmNodes=1000'
}

setup() {
	mark_journal
}

teardown() {
	printf '#!/bin/sh\n' >"$LAB_DIR/etc/check"
	reset_lab
}

teardown_file() {
	stop_lab
}

# First, because another fault in the seconds before would explain the link error.
@test "one GPU logs Xid 149 and three others 45: one incident, one culprit" {
	training 16
	mapfile -t nodes < <(job_nodes "$job")
	printf '%s\n' "${nodes[1]} 45" "${nodes[4]} 149" "${nodes[6]} 45" "${nodes[9]} 45" |
		xargs -L1 -P4 "$ROOT/lab" fault xid
	runs_again "$job" 1
	same "$(nodes_out)" "${nodes[4]}"
	same "$(events incident | jq -r .blamed)" "${nodes[4]}"
}

@test "Xid 79 drains its node, the job fails over, and its output says so" {
	training 32 --segment=16
	lab fault xid n0003 79 2
	runs_again "$job" 1
	same "$(reason_of n0003)" "nvl72: Xid 79 on GPU 2 (fell off the bus)"
	same "$(nodes_out)" n0003
	same "$(spread "$job")" "r001:16 r002:16"
	same "$(grep '^nvl72:' "$LAB_DIR/jobs/$job.out")" \
		"nvl72: failover 1: lost n0003 (Xid 79 on GPU 2 (fell off the bus)); replaced n0003=n0017"
	same "$(srack jobs --json | jq -c '.jobs[] | [.gpus, .failovers]')" "[128,1]"
	same "$(srack goodput --json "$job" | jq -c '[.interruptions, .lost_gpu_hours > 0, .goodput < 1]')" "[1,true,true]"
}

@test "a frozen batch host is set down, and returns as a spare when it wakes" {
	training 4
	victim=$(node_of "$job" 0)
	freeze "$victim"
	runs_again "$job" 1
	contains "$(reason_of "$victim")" "nvl72: silent: no heartbeat"
	lab repair "$victim"
	eventually happened return "$victim"
	same "$(latest_run "$job")" 1
}

@test "the application exits before its Xid is judged: it fails over, and afternotok does not fire" {
	training 4
	mourner=$(occupy -N1 --dependency="afternotok:$job")
	lab fault xid "$(node_of "$job" 1)" 79
	crash_tasks "$job" 0 none
	runs_again "$job" 1
	same "$(job_field "$mourner" State)" PENDING
}

@test "an application's Xid spends no spare and leaves the exit code alone" {
	job=$(sbatch --parsable -N1 --gpus-per-node=4 -o /dev/null --wrap "$ROOT/lab fault xid \$SLURMD_NODENAME 31; exit 7")
	eventually is FAILED "$job"
	eventually happened incident "no node is to blame"
	contains "$(scontrol show job "$job")" "Restarts=0 BatchFlag=1 Reboot=0 ExitCode=7:0"
	prints_nothing nodes_out
}

@test "Xid lines from before a repair do not drain the node again" {
	lab fault xid n0005 79
	eventually has_reason n0005 "Xid 79"
	lab repair n0005
	grep -q 'Xid.*: 79' "$LAB_DIR/hardware/n0005/dev/kmsg"
	# Its next Xid is judged after any that it might have read again.
	later_xid_is_judged() { lab fault xid n0005 13 && happened incident "n0005 Xid 13"; }
	POLL=0.5 eventually later_xid_is_judged
	same "$(events fault | wc -l)" 1
	prints_nothing nodes_out
}

@test "a node returns only once its GPUs, NICs, NVLink domain and the site's check pass" {
	hardware=$LAB_DIR/hardware/n0007
	stays_out() {
		srack retire --undo n0007
		eventually has_reason n0007 "quarantined: $1"
	}
	lab fault xid n0007 79 1
	eventually has_reason n0007 "Xid 79"
	stays_out "GPU 1 is lost"
	rm "$hardware/gpus/1.lost"
	sed -i.whole '/0018:03:00/d' "$hardware/hardware.xml"
	stays_out "3 NICs, where its rack has 4"
	mv "$hardware/hardware.xml.whole" "$hardware/hardware.xml"
	echo 2 >"$hardware/gpus/clique"
	stays_out "NVLink domain"
	echo 1 >"$hardware/gpus/clique"
	echo 'exit 3' >>"$LAB_DIR/etc/check"
	stays_out "$LAB_DIR/etc/check exited with 3"
	printf '#!/bin/sh\n' >"$LAB_DIR/etc/check"
	srack retire --undo n0007
	eventually all_idle
}

@test "a node without NVML still heartbeats, and its kernel log is read" {
	mv "$LAB_DIR/hardware/n0009/gpus"{,.away}
	lab crash n0009
	lab start n0009
	reconnected() { (($(grep -c 'connected to srackd' "$LAB_DIR/log/n0009.log") > 1)); }
	eventually reconnected
	echo "4,1,1,-;NVRM: Xid (PCI:0018:06:00): 119, GSP timeout" >>"$LAB_DIR/hardware/n0009/dev/kmsg"
	eventually has_reason n0009 "Xid 119 on GPU 2"
	mv "$LAB_DIR/hardware/n0009/gpus"{.away,}
}

@test "a slurmd that is away for longer than DeadAfter, or reconfigures, is not silent" {
	training 4
	away=$(node_of "$job" 1)
	lab crash "$away"
	# The time that it takes to condemn another node has passed for this one too.
	freeze n0036
	eventually has_reason n0036 silent
	lab start "$away"
	reconfigure
	same "$(nodes_out)" n0036
	same "$(latest_run "$job")" 0
}

@test "a job that keeps failing without a checkpoint is held" {
	TRAIN_MODE=polite training 2
	for run in 1 2; do
		lab fault xid "$(node_of "$job" 1)" 79
		runs_again "$job" $run
	done
	lab fault xid "$(node_of "$job" 1)" 79
	eventually happened held "job $job is held"
	eventually is PENDING "$job"
	same "$(job_field "$job" PriorityLong)" 0
}

@test "a step from an earlier run is refused" {
	training 2
	lab fault xid "$(node_of "$job" 1)" 79
	runs_again "$job" 1
	SLURM_JOB_ID=$job NVL72_RUN=0 run ! srun --overlap -N1 echo launched
	contains "$output" "step refused: this script belongs to run 0"
	lacks "$output" launched
	same "$(SLURM_JOB_ID=$job NVL72_RUN=1 srun --overlap -N1 echo launched)" launched
}

@test "tasks know their rack, their segment and their place in it" {
	# shellcheck disable=SC2016 # for the tasks' shell
	sbatch -Q --wait -N24 --segment=8 --gpus-per-node=4 -o "$LAB_DIR/places" --wrap \
		'srun sh -c "echo \$SLURM_PROCID \$NVL72_RACK \$NVL72_SEGMENT \$NVL72_SEGMENT_RANK \$SLURMD_NODENAME"'
	same "$(sort -n "$LAB_DIR/places" | cut -d' ' -f1,3,4)" "$(seq 0 23 | awk '{ print $1, int($1 / 8), $1 % 8 }')"
	same "$(cut -d' ' -f2 "$LAB_DIR/places")" "$(cut -d' ' -f5 "$LAB_DIR/places" | racks_of_nodes)"
}

@test "a spare whose slurmd has just died does not cost the job" {
	training 16 -w n0001
	lab crash n0017
	lab fault xid n0003 79
	runs_again "$job" 1
	contains "$(nodes_of "$job")" 0018
	same "$(latest_run "$job")" 1
	same "$(sinfo -h -t no_respond -o %N)" n0017
}
