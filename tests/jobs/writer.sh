#!/usr/bin/env bash
# writer.sh FOLDER: a batch script that, like each of its tasks, adds a line to FOLDER/JOB.lines ten
# times a second, and answers SIGTERM with one more:
#     restart-count script|task node process-id time
folder=$1 role=${2:-script}

write() {
	echo "${SLURM_RESTART_COUNT:-0} $role $SLURMD_NODENAME $$ $EPOCHREALTIME" >>"$folder/$SLURM_JOB_ID.lines"
}

trap 'write; exit' TERM
[[ $role == task ]] || srun --ntasks-per-node=1 "$folder/writer.sh" "$folder" task &
for ((line = 0; line < 6000; line++)); do
	write
	sleep 0.1
done
