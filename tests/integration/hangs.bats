#!/usr/bin/env bats
# Hangs, crashes and restarts on request. tests/unit/srackd has the rules; this is their wiring.

load helpers
load watching
load small

ALL='n[01-06]'

setup_file() {
	start_watched_lab --topology "$(small_topology 1)" --conf SliceNodes=4 --slurm-conf KillWait=2
	mkdir "$LAB_DIR/jobs"
}

setup() {
	mark_journal
	cd "$LAB_DIR/jobs" || return
}

teardown() {
	[[ -z ${ras_pid:-} ]] || kill "$ras_pid" 2>/dev/null || true
	lab load "$ALL" 0
	reset_lab
}

teardown_file() {
	stop_lab
}

# working [SBATCH OPTION...]: sets $job, once srackd has seen its GPUs work.
working() {
	lab load "$ALL" 900
	training 4 "$@"
	eventually happened pace
}

# task_of RUN NODE: its process id.
task_of() {
	awk -v node="$2" '$2 == node { print $5 }' "$(tasks_file "$job" "$1")"
}

# variable_of RUN NAME: as a task of that run has it.
variable_of() {
	tr '\0' '\n' <"/proc/$(task_of "$1" "$(node_of "$job" 0)")/environ" | sed -n "s/^$2=//p"
}

# It is past its start-up once it has confirmed one.
confirm() {
	SLURM_JOB_ID=$job NVL72_RUN=$1 srack checkpoint --done "/saved/$1"
}

@test "a hang is reported everywhere, and the job is left alone" {
	working --hang-timeout=5s
	lab fault hang "$ALL"
	eventually output_has "$job" "seems to hang; with --restart-on=hang it would be restarted"
	json_has '.jobs[0].state == "hung"' srack jobs --json
	lab load "$ALL" 900
	eventually happened hang_over
	lives_on_as_run "$job" 0
}

@test "a stopped rank is named, its evidence kept, and the second time its node is swapped" {
	working --restart-on=hang --hang-timeout=5s
	nodes=$(nodes_of "$job") end=$(job_field "$job" EndTime) odd=$(node_of "$job" 2)
	kill -STOP "$(task_of 0 "$odd")"
	lab fault hang "$ALL"
	runs_again "$job" 1
	lab load "$ALL" 900
	same "$(nodes_of "$job") $(job_field "$job" EndTime)" "$nodes $end"
	same "$(variable_of 1 NVL72_RESTART_CAUSE)" hang
	grep -E "^nvl72: restart 1: hang: no progress for [0-9]+ s; $odd has a stopped process; the evidence is in $PWD/nvl72-hang.$job.0.txt\$" "$job.out"
	contains "$(<"nvl72-hang.$job.0.txt")" "$odd (1 node)
  GPUs: 0 spinning, 1 spinning, 2 spinning, 3 spinning
  1 stopped: bash"

	kill -STOP "$(task_of 1 "$odd")"
	lab fault hang "$ALL"
	runs_again "$job" 2
	output_lacks "$odd" job_nodes "$job"
	output_has "$job" "; replaced $odd="
	prints_nothing nodes_out
}

@test "NCCL's report names the rank that is behind, and stays text" {
	python3 "$JOBS_DIR/ras.py" "$BATS_TEST_TMPDIR" 3>&- &
	ras_pid=$!
	eventually test -s "$BATS_TEST_TMPDIR/port"
	NCCL_RAS_ADDR=localhost:$(<"$BATS_TEST_TMPDIR/port") working --restart-on=hang --hang-timeout=5s
	odd=$(node_of "$job" 1)
	printf '"hash": "\033[2J",\n"missing_ranks": [\n"host": "127.0.0.1",\n"pid": %s,\n' "$(task_of 0 "$odd")" >"$BATS_TEST_TMPDIR/report"
	lab fault hang "$ALL"
	runs_again "$job" 1
	output_has "$job" "$odd has the rank that NCCL shows behind"
	grep -F '"hash": "?[2J"' "nvl72-hang.$job.0.txt"
}

@test "a crash restarts the job from a watched checkpoint; at start-up it fails with its own code" {
	mkdir saves
	echo old >saves/0.pt
	training 4 --restart-on=crash --checkpoint-watch='saves/*.pt'
	# The first look finds what is there already.
	save_until_seen() { [[ -e saves/$SECONDS.pt ]] || echo new >"saves/$SECONDS.pt" && happened checkpoint; }
	eventually save_until_seen
	output_lacks saves/0.pt events checkpoint
	odd=$(node_of "$job" 3)
	rm saves/*
	kill -KILL "$(task_of 0 "$odd")"
	runs_again "$job" 1
	output_has "$job" "nvl72: restart 1: crash: the script failed; $odd had the task that failed first; last checkpoint $PWD/saves/"
	same "$(variable_of 1 NVL72_RESTART_CAUSE)" crash

	job=$(sbatch --parsable -N1 -o %j.out --restart-on=crash --nodelist="$odd" --wrap 'srun sh -c "exit 7"')
	eventually is FAILED "$job"
	contains "$(scontrol show job "$job")" "Restarts=0 BatchFlag=1 Reboot=0 ExitCode=7:0"
	prints_nothing nodes_out
}

@test "scancel of a step is no crash" {
	working --restart-on=crash
	confirm 0
	scancel "$job.0"
	eventually is FAILED "$job"
	same "$(job_field "$job" RestartCnt)" 0
}

@test "Megatron's exit 16 moves the rank that it names" {
	# shellcheck disable=SC2016 # for the job's shell
	job=$(sbatch --parsable -N4 --gpus-per-node=4 -o %j.out --checkpoint-profile=megatron --wrap '
		[ "$NVL72_RUN" = 0 ] || exec sleep 3000
		echo "Rank 2, node $(scontrol show hostnames | sed -n 3p), device 0, iteration #7: Unexpected result"
		srun sh -c "exit 16"')
	eventually output_has "$job" "nvl72: restart 1: crash: Megatron wants to repeat a step without "
	doubted=$(grep -oP '^Rank 2, node \K\w+' "$job.out")
	output_lacks "$doubted" job_nodes "$job"
	prints_nothing nodes_out
}

@test "srack restart has the job save, and leave a node that stays in service" {
	saving save --checkpoint-signal=USR1
	slow=$(node_of "$job" 1) end=$(job_field "$job" EndTime)
	srack restart "$job" --without "$slow"
	resumes_from "$job" 1 "$LAB_DIR/jobs/$job.0.1.ckpt"
	output_lacks "$slow" job_nodes "$job"
	same "$(job_field "$job" EndTime)" "$end"
	output_has "$job" "nvl72: restart 1: request: asked for with srack restart; replaced $slow="
	prints_nothing nodes_out
	run -1 srack restart "$job"
	contains "$output" "once a minute"
}

@test "a fault and a plain requeue have their causes too" {
	training 4
	lab fault xid "$(node_of "$job" 1)" 79
	runs_again "$job" 1
	same "$(variable_of 1 NVL72_RESTART_CAUSE)" fault
	scontrol requeue "$job"
	eventually is PENDING "$job"
	scontrol update "job=$job" starttime=now
	runs_again "$job" 2
	same "$(variable_of 2 NVL72_RESTART_CAUSE)" requeue
	output_has "$job" "nvl72: restart 2: requeue"
}

@test "a job that hangs in every run is held, and srack why says so" {
	working --restart-on=hang --hang-timeout=5s
	for run in 0 1 2 3; do
		runs_again "$job" $run
		kill -STOP "$(task_of $run "$(node_of "$job" $run)")"
		((run)) || lab fault hang "$ALL"
	done
	eventually json_has '.jobs[0].state == "held"' srack jobs --json
	eventually is PENDING "$job"
	contains "$(srack why "$job")" "it has hung again after 3 restarts without progress"
	prints_nothing nodes_out
}

@test "a shell that catches every signal is told what is the matter" {
	# shellcheck disable=SC2016 # for the job's shell
	job=$(sbatch --parsable -N1 --gpus-per-node=4 -o %j.out --checkpoint-signal=USR1 \
		--wrap 'srun bash -c "trap : USR1 EXIT; echo ready; while sleep 1; do :; done"')
	eventually output_has "$job" ready
	ask_for_checkpoint "$job"
	eventually output_has "$job" "each is a shell with a trap on EXIT, or in 'read -t'"
}

@test "srun is told when one of its nodes fails" {
	timeout 120 srun -N2 --gpus-per-node=4 -J alone sh -c 'echo ready; exec sleep 120' &>alone.out 3>&- &
	eventually output_has alone ready
	victim=$(node_of "$(squeue -h -n alone -o %i)" 1)
	lab fault xid "$victim" 79
	eventually output_has alone "nvl72: node $victim of job "
	scancel -n alone
}

@test "bad values are refused by name" {
	for option in --restart-on=hung '--restart-on=hang,' --hang-timeout=2s --checkpoint-watch= '--checkpoint-watch=*/*/*/*'; do
		run ! sbatch "$option" --wrap true
		contains "$output" "${option%%=*}"
	done
	queue_is_empty
}
