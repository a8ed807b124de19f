#!/usr/bin/env bats
# How a run ends: the program exits as soon as its GPU fails, and the job must live all the same.

load helpers
load watching

setup_file() {
	printf '%s\n' 'BlockName=r1 Nodes=n[0001-0006]' BlockSizes=6 >"$BATS_FILE_TMPDIR/topology.conf"
	start_watched_lab --topology "$BATS_FILE_TMPDIR/topology.conf" --conf 'SliceNodes=4 ReserveRacks=0'
}

setup() {
	mark_journal
}

teardown() {
	set_policy 'SliceNodes=4 ReserveRacks=0'
	reset_lab
}

teardown_file() {
	stop_lab
}

# A job on a whole slice, and a rival that would get it if the job lost its place.
training_with_rival() {
	training 4
	rival=$(occupy -N4 --priority=1000000)
	victim=$(node_of "$job" 2)
}

failed_over() {
	runs_again "$job" 1
	output_lacks "$victim" job_nodes "$job"
	is PENDING "$rival"
	prints_nothing events requeued
}

script_has_ended() {
	output_has "$job" "Exited with exit code"
}

@test "an Xid just after a reconfigure" {
	training_with_rival
	scontrol reconfigure
	lab fault xid "$victim" 79
	failed_over
}

@test "an Xid while srackd and the slurmd of the batch host and of the faulty node are away" {
	training_with_rival
	away=(srackd "$(node_of "$job" 0)" "$victim")
	for daemon in "${away[@]}"; do lab crash "$daemon"; done
	lab fault xid "$victim" 79
	eventually script_has_ended
	for daemon in "${away[@]}"; do lab start "$daemon"; done
	failed_over
}

@test "an Xid while slurmctld is away" {
	training_with_rival
	reconfigure
	lab crash slurmctld
	lab fault xid "$victim" 79
	eventually happened incident
	lab start slurmctld
	failed_over
}

@test "an Xid during an alarm: the job moves, and the node stays in service" {
	set_policy 'SliceNodes=4 ReserveRacks=0 AlarmNodes=1'
	TRAIN_MODE=polite training_with_rival
	spare=$(sinfo -h -N -t idle -o %N | head -n 1)
	FROZEN="$victim $spare"
	printf '%s 79\n' "$spare" "$victim" | xargs -L1 -P2 "$ROOT/lab" fault xid
	failed_over
	happened alarm
	prints_nothing nodes_out
	output_has "$job" "nvl72: failover 1: lost $victim (Xid 79 on GPU 0 (fell off the bus))"
	lab crash srackd
	for node in $FROZEN; do
		lab crash "$node"
		lab repair "$node"
	done
	lab start srackd
}

# shut_down NODE: its slurmd stops, and then its tasks get SIGTERM.
shut_down() {
	local slurmd
	slurmd=$(head -n 1 "$LAB_DIR/run/$1.pid")
	kill -TERM "$slurmd"
	eventually test ! -e "/proc/$slurmd"
	kill -TERM "$(awk -v node="$1" '$2 == node { print $5 }' "$(tasks_file "$job" 0)")"
}

@test "a worker is shut down cleanly" {
	TRAIN_MODE=polite training_with_rival
	shut_down "$victim"
	failed_over
	has_reason "$victim" "it is shutting down"
}

@test "so is one whose other ranks would wait for it for ever" {
	TRAIN_MODE=hanging training_with_rival
	shut_down "$victim"
	failed_over
}

@test "and one that is shut down while srackd is away" {
	TRAIN_MODE=hanging training_with_rival
	lab crash srackd
	shut_down "$victim"
	lab start srackd
	failed_over
}

@test "the batch host is shut down, and there is no spare: the job waits, and is not cancelled" {
	TRAIN_MODE=polite training 4
	scontrol update "nodename=$(sinfo -h -t idle -o %N)" state=drain reason=test
	victim=$(node_of "$job" 0)
	batch=$LAB_DIR/spool/$victim/${victim}_$job.4294967291
	[[ -S $batch ]]
	shut_down "$victim"
	eventually is PENDING "$job"
	eventually test ! -e "$batch"
	is PENDING "$job"
}

@test "the program dies, its Xid follows, and the script goes on after srun" {
	TRAIN_MODE=careless training_with_rival
	crash_tasks "$job" 0 none
	POLL=0.01 eventually output_has "$job" "the script has gone on"
	echo "0 119" >>"$LAB_DIR/hardware/$victim/gpus/events"
	failed_over
}

@test "a script that fails by itself ends with its own exit code, and one that goes on is completed" {
	run -7 sbatch --wait -N4 --gpus-per-node=4 -o /dev/null --wrap 'srun -K false; exit 7'
	run -0 sbatch --wait -N4 --gpus-per-node=4 -o /dev/null --wrap 'srun false; true'
	prints_nothing nodes_out
}

@test "evidence that comes after the job has ended has it requeued" {
	TRAIN_MODE=polite training 4
	victim=$(node_of "$job" 2)
	lab crash srackd
	# As at a site that has not run srackd for a long time.
	rm "$LAB_DIR"/spool/*/nvl72_linked
	lab fault xid "$victim" 119
	eventually is FAILED "$job"
	lab start srackd
	eventually happened requeued "job $job had ended before the fault of $victim was known"
	is PENDING "$job"
}

@test "srack checkpoint restarts a job with a profile in its place, whichever way it stops" {
	for way in exit:megatron requeue:submitit; do
		saving "${way%:*}" "--checkpoint-profile=${way#*:}"
		nodes=$(nodes_of "$job")
		rival=$(occupy -N4 --priority=1000000)
		ask_for_checkpoint "$job"
		resumes_from "$job" 1 ""
		same "$(nodes_of "$job") $(job_field "$rival" State)" "$nodes PENDING"
		output_lacks AdminComment scontrol show job "$job"
		scancel "$rival"
		scancel -s KILL "$job"
		eventually queue_is_empty
	done
}

@test "a profile's save dies of a full disk, and the script ends in echo" {
	SCRIPT_END='echo done' saving full --checkpoint-profile=megatron --checkpoint-signal=USR1
	ask_for_checkpoint "$job"
	eventually is COMPLETED "$job"
	happened checkpoint_failed "its step failed while it saved"
	prints_nothing events checkpoint
}

@test "slurmctld is killed while srun waits for its answer" {
	folder=$BATS_TEST_TMPDIR
	job=$(sbatch --parsable -N2 --gpus-per-node=4 -o "$LAB_DIR/jobs/%j.out" --wrap \
		"touch $folder/ready; until [ -e $folder/go ]; do sleep 0.1; done; unset NVL72_RUN; srun -v echo ran")
	eventually test -e "$folder/ready"
	reconfigure
	kill -STOP "$(head -n 1 "$LAB_DIR/run/slurmctld.pid")"
	touch "$folder/go"
	eventually output_has "$job" "end of defined options"
	lab crash slurmctld
	lab start slurmctld
	eventually is COMPLETED "$job"
	output_has "$job" "slurmctld went away before this step began; trying again"
	same "$(grep -c '^ran' "$LAB_DIR/jobs/$job.out")" 2
}
