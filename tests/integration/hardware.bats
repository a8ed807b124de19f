#!/usr/bin/env bats
# Hardware that fails with and without an Xid, from the stand-in's files to the job's next run.
# tests/unit/srackd has every kind and its grace period.

load helpers
load small
load watching

setup_file() {
	start_watched_lab --topology "$(small_topology 4)" --conf 'SliceNodes=4 AlarmNodes=1000'
}

setup() {
	mark_journal
}

teardown() {
	echo 1 >"$LAB_DIR/hardware/n05/gpus/clique"
	reset_lab
}

teardown_file() {
	stop_lab
}

# is_listed_as NODE STATE
is_listed_as() {
	json_has ".nodes[0].state == \"$2\"" srack nodes --json "$1"
}

# is_advised LIST NODE: srackd has told slurmctld so.
is_advised() {
	hostnames "$(jq -r ".$1" "$LAB_DIR/state/nvl72_advice")" | grep -qx "$2"
}

@test "a bad route, a port, heat and a hung driver each move their job, and srack names the causes" {
	declare -A jobs victims
	for kind in thermal nvml fabric nic; do
		training 4
		jobs[$kind]=$job victims[$kind]=$(node_of "$job" 1)
		# The driver's first call has a longer grace, so let that pass.
		eventually json_has '.nodes[0].driver | length > 0' srack nodes --json "${victims[$kind]}"
		lab fault $kind "${victims[$kind]}"
	done
	eventually is_listed_as "${victims[nvml]}" doubtful
	# Its slurmd goes on working while NVML hangs.
	same "$(srun --jobid="${jobs[nvml]}" --overlap -N1 -w "${victims[nvml]}" echo alive)" alive
	for kind in fabric nic nvml thermal; do
		PATIENCE=150 runs_again "${jobs[$kind]}" 1
		output_lacks "${victims[$kind]}" job_nodes "${jobs[$kind]}"
	done
	contains "$(reason_of "${victims[fabric]}")" "GPU 0 has an unhealthy NVLink route"
	contains "$(reason_of "${victims[nic]}")" "network port mlx5_0/1 is down"
	contains "$(reason_of "${victims[nvml]}")" "the GPUs' driver does not answer"
	same "$(reason_of "${victims[thermal]}")" "nvl72: retired: GPU 0 is slowed down by heat"
	same "$(srack causes --json | jq -c '[.causes[] | [.cause, .interruptions, .swaps, .lost_gpu_hours > 0]] | sort')" \
		'[["fabric",1,0,true],["heat",0,1,true],["nic",1,0,true],["nvml",1,0,true]]'
	same "$(srack nodes | awk 'NR > 1 { print $3 }' | uniq -c | xargs)" "3 fault 1 retired 20 ok"
	contains "$(srack events "${jobs[nic]}")" "${victims[nic]}: network port mlx5_0/1 is down"
	output_lacks "${victims[nic]}" srack events --since=now-10minutes "${victims[fabric]}"
}

# The node is doubted for a moment afterwards, so it is one that the next test does not use.
@test "NVML is in a process of its own, and a new one follows one that was killed" {
	first=$(nvml_process n24)
	grep -q libnvidia-ml "/proc/$first/maps"
	output_lacks libnvidia-ml cat "/proc/$(head -n 1 "$LAB_DIR/run/n24.pid")/maps"
	kill -KILL "$first"
	has_another() { [[ $(nvml_process n24) =~ ^[0-9]+$ && $(nvml_process n24) != "$first" ]]; }
	eventually has_another
	eventually is_listed_as n24 ok
	prints_nothing nodes_out
}

@test "a job does not restart on a spare whose clique, route or NVML has just gone wrong" {
	for wrong in clique fabric nvml; do
		training 4 -x 'n[07-24]'
		same "$(nodes_of "$job")" "n[01-04]"
		if [[ $wrong == clique ]]; then
			echo 9 >"$LAB_DIR/hardware/n05/gpus/clique"
		else
			lab fault $wrong n05
		fi
		eventually is_advised doubtful n05
		lab fault xid n02 79
		runs_again "$job" 1
		same "$(nodes_of "$job")" "n[01,03-04,06]"
		[[ $wrong != clique ]] || eventually has_reason n05 "NVLink domain"
		echo 1 >"$LAB_DIR/hardware/n05/gpus/clique"
		lab repair n05
		BATS_TEST_COMPLETED=1 reset_lab
		eventually is_listed_as n05 ok
	done
}

@test "Xid 94, or a link error that only ends the program, restarts it in place; a row to remap moves it" {
	training 4
	before=$(nodes_of "$job") victim=$(node_of "$job" 2) run=0
	for xid in 94 145; do
		lab fault xid "$victim" $xid
		lab fault xid "$victim" 45
		crash_tasks "$job" $run none || true
		runs_again "$job" $((++run))
		same "$(nodes_of "$job")" "$before"
		prints_nothing nodes_out
	done
	lab fault remap "$victim"
	lab fault xid "$victim" 63
	lab fault xid "$victim" 94
	crash_tasks "$job" $run none || true
	runs_again "$job" 3
	same "$(nodes_out)" "$victim"
	output_lacks "$victim" job_nodes "$job"
	same "$(srack events --json "$job" | jq -c '[.events[] | select(.event == "run_end") | [.node, .xid]][:2]')" \
		"[[\"$victim\",94],[\"$victim\",145]]"
}

@test "when every node of a rack logs a fatal 149, the rack is out as one incident and the job moves" {
	training 4
	rack=$(node_of "$job" 0 | racks_of_nodes)
	nodes=$(scontrol show topology | grep -oP "^BlockName=$rack .*Nodes=\K\S+")
	for node in $(hostnames "$nodes"); do
		echo "4,1,1,-;NVRM: Xid (PCI:0008:06:00): 149, NETIR_LINK_EVT Fatal XC0 i0 Link 00" \
			>>"$LAB_DIR/hardware/$node/dev/kmsg"
	done
	runs_again "$job" 1
	all_are_out() { [[ $(nodes_out) == "$nodes" ]]; }
	eventually all_are_out
	same "$(events incident | jq -r .blamed)" "$nodes"
	output_lacks "$rack" spread "$job"
}

@test "a program that logs Xids 13 and 109 wherever it runs drains no node" {
	for node in n01 n02 n03; do
		job=$(sbatch --parsable -w $node --gpus=1 -o /dev/null --wrap \
			"$ROOT/lab fault xid $node 13; $ROOT/lab fault xid $node 109; exit 7")
		eventually is FAILED "$job"
		eventually happened incident "$node Xid 109"
	done
	prints_nothing nodes_out
}

# Last, since it leaves a record.
@test "a node with a recent fault serves as the spare, and after Strikes it stays out" {
	NO_RECORD='' set_policy SliceNodes=4 Strikes=2
	lab fault xid n19 79
	eventually has_reason n19 "Xid 79"
	lab repair n19
	eventually is_advised today n19
	eventually is_listed_as n19 chosen-last
	training 4 -x 'n[01-18]'
	output_lacks n19 job_nodes "$job"
	lab fault xid n19 48
	eventually happened struck_out n19
	lab crash srackd
	lab start srackd
	lab repair n19
	has_reason n19 "too many faults (Strikes)"
	same "$(srack nodes --json | jq -c '.nodes[0] | [.name, .state, .strikes, [.record[].cause]]')" \
		'["n19","struck-out",2,["xid_79","xid_48"]]'
	srack retire --undo n19
	eventually happened return n19
}
