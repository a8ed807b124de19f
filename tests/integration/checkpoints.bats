#!/usr/bin/env bats
# Asking for checkpoints, confirming them, and planned swaps.

load helpers
load watching

setup_file() {
	start_watched_lab --racks 1 --slurm-conf KillWait=2 --slurm-conf PreemptType=preempt/partition_prio \
		--slurm-conf PreemptMode=REQUEUE --slurm-conf 'PartitionName=low Nodes=ALL PriorityTier=0 GraceTime=30'
	# The tests' jobs are in the higher tier unless they ask for this one.
	scontrol update partition=train prioritytier=2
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

first_checkpoint() {
	echo "$LAB_DIR/jobs/$job.0.1.ckpt"
}

@test "the signal reaches the training processes through bash -c, and not their data loaders" {
	saving save --checkpoint-signal=USR1
	ask_for_checkpoint "$job"
	eventually happened checkpoint "$(first_checkpoint)"
	eventually noted "$job" 'signalled SIGUSR1' 2
	lab fault xid "$(node_of "$job" 1)" 79
	resumes_from "$job" 1 "$(first_checkpoint)"
	output_lacks loader-signalled cat "$LAB_DIR/jobs/$job.log"
}

@test "checkpoints come on an interval, and a file confirms them" {
	saving file --checkpoint-signal=USR1 --checkpoint-interval=2s
	eventually happened_times checkpoint 2
	same "$(events checkpoint_request | jq -r .reason | sort -u)" interval
	contains "$(srack jobs)" "$LAB_DIR/jobs/$job.0."
}

@test "degrading memory leads to a checkpoint, then a swap" {
	saving save --checkpoint-signal=USR1
	sick=$(node_of "$job" 1)
	lab fault remap "$sick" 3
	resumes_from "$job" 1 "$(first_checkpoint)"
	same "$(reason_of "$sick")" "nvl72: retired: GPU 3 has a memory row to remap"
	output_lacks "$sick" job_nodes "$job"
	same "$(srack goodput --json "$job" | jq -c '[.swaps, .interruptions]')" "[1,0]"
}

@test "a half-written checkpoint is never offered" {
	saving half --checkpoint-signal=USR1 --checkpoint-timeout=2s
	srack retire "$(node_of "$job" 1)"
	resumes_from "$job" 1 ""
	prints_nothing events checkpoint
}

@test "the disk fills during a save and the job exits 1: no spare is spent" {
	saving full --checkpoint-signal=USR1
	ask_for_checkpoint "$job"
	eventually is FAILED "$job"
	output_has "$job" "No space left on device"
	contains "$(scontrol show job "$job")" "Restarts=0 BatchFlag=1 Reboot=0 ExitCode=1:0"
	prints_nothing nodes_out
}

@test "without a handler, the user is warned and the job lives" {
	saving deaf --checkpoint-signal=USR1
	ask_for_checkpoint "$job"
	eventually output_has "$job" "2 of this job's tasks have no handler for SIGUSR1"
	mapfile -t pids < <(awk '{ print $4 }' "$LAB_DIR/jobs/$job.log")
	kill -0 "${pids[@]}"
	is RUNNING "$job"
}

@test "a program that saves and exits 0 for a swap is restarted, not completed" {
	saving exit --checkpoint-profile=megatron
	srack retire "$(node_of "$job" 1)"
	resumes_from "$job" 1 ""
	noted "$job" '^0 . signalled SIGTERM' 2
	happened checkpoint
}

@test "a program that requeues itself for a swap keeps its rack" {
	saving requeue --checkpoint-profile=submitit
	kept=$(node_of "$job" 0)
	srack retire "$(node_of "$job" 1)"
	resumes_from "$job" 1 ""
	noted "$job" '^0 0 signalled SIGUSR2'
	contains "$(job_nodes "$job")" "$kept"
	eventually logged_by_controller "failover 1 of JobId=$job took"
}

@test "at its time limit, the same call queues it as usual" {
	saving requeue --checkpoint-profile=lightning --time=1
	queues_as_usual "$job"
	same "$(events checkpoint_request | jq -r .reason)" time-limit
}

@test "a job is asked before it is preempted" {
	# Slurm opens the grace time with SIGTERM.
	SHELL_SETUP='trap "" TERM' saving save --checkpoint-signal=USR1 -p low
	occupy -N16
	eventually happened checkpoint_request preemption
	eventually noted "$job" 'signalled SIGUSR1' 2
}

@test "hooks run as the job's user, and their text and the path stay text" {
	user=$(id -un) as=()
	((EUID != 0)) || user=nobody as=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
	folder=$LAB_DIR/hooks
	mkdir -m 777 "$folder"
	# shellcheck disable=SC2016 # it must not be expanded
	export ODD_PATH='a b;$(touch injected)"'
	# shellcheck disable=SC2016 # for the hooks' shell
	job=$("${as[@]}" sbatch --parsable -N2 --gpus-per-node=4 -D "$folder" -o out \
		--checkpoint-hook='echo "$(id -un) $NVL72_CHECKPOINT_REASON" >saved; srack checkpoint --done "$ODD_PATH"' \
		--restore-hook='echo "$(id -un) $NVL72_LAST_CHECKPOINT" >restored' \
		--wrap 'ls restored >>seen 2>/dev/null; echo run >>seen; srun sleep 3000')
	eventually test -s "$folder/seen"
	srack retire "$(node_of "$job" 1)"
	ran_twice() { (($(grep -c run "$folder/seen") == 2)); }
	eventually ran_twice
	same "$(<"$folder/saved")" "$user swap"
	same "$(<"$folder/restored")" "$user $ODD_PATH"
	same "$(xargs <"$folder/seen")" "run restored run"
	[[ ! -e $folder/injected ]]
}

@test "four replicas as an array: one is swapped, and the others are never signalled" {
	saving save --checkpoint-signal=USR1 --array=0-3
	eventually running_count 4
	mapfile -t ids < <(squeue -h -r -O JobID:. | tr -d .)
	for id in "${ids[@]}"; do
		eventually noted "$id" '^0 . started' 2
	done
	mapfile -t ids < <(printf '%s\n' "${ids[@]}" | grep -vx "$job")
	srack retire "$(node_of "${ids[0]}" 1)"
	resumes_from "${ids[0]}" 1 "$LAB_DIR/jobs/${ids[0]}.0.1.ckpt"
	for id in "${ids[@]:1}" "$job"; do
		same "$(cut -d' ' -f1,3 "$LAB_DIR/jobs/$id.log" | sort -u)" "0 started"
	done
}

@test "wrong options are refused at submission" {
	refused() {
		run ! sbatch "${@:2}" --wrap true
		contains "$output" "$1"
	}
	refused "not a signal that a program can handle" --checkpoint-signal=KILL
	refused "is not a time" --checkpoint-signal=USR1 --checkpoint-interval=soon
	refused "needs --checkpoint-signal or --checkpoint-hook" --checkpoint-interval=30
	refused "the profiles are" --checkpoint-profile=keras
}

@test "the script in the guide resumes where it saved" {
	# shellcheck disable=SC2016 # Markdown's fences
	job=$(sed -n '/^#!/,/^```/p' "$ROOT/docs/checkpoints.md" | sed '$d' | sbatch --parsable -D "$LAB_DIR/jobs" -o %j.out)
	eventually happened checkpoint
	lab fault xid "$(node_of "$job" 1)" 79
	resumed() { (($(grep -c 'starts at step [1-9]' "$LAB_DIR/jobs/$job.out") == 2)); }
	eventually resumed
}

@test "a restore hook that fails ends the job, and drains no node" {
	saving save --restore-hook=false
	lab fault xid "$(node_of "$job" 1)" 79
	eventually is FAILED "$job"
	output_has "$job" "the restore hook failed (exit code 1)"
	same "$(sinfo -h -N -t down,drain -o %N | sort -u | wc -l)" 1
}
