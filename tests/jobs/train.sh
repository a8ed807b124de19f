#!/usr/bin/env bash
# train.sh FOLDER [MODE]: the batch script of a stand-in training job, one task a node.
#
# The script adds a line to FOLDER/JOB.runs for each run:
#     restart-count time failover-count replaced master nodes
# and each task one to FOLDER/JOB.RESTART-COUNT.tasks:
#     rank node time master process-id
#
# A task exits when a GPU of its node fails, and that ends the step. MODE says how the job behaves:
#     stubborn   the tasks ignore SIGTERM, as they do in a hung collective
#     polite     they do not
#     careless   as polite, and the script goes on after its step, to exit with 0
#     hanging    as polite, and the other tasks wait for ever for one that has ended
folder=$1 mode=${2:-stubborn} run=${SLURM_RESTART_COUNT:-0}

MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
export MASTER_ADDR
echo "$run $EPOCHREALTIME ${NVL72_FAILOVER_COUNT:--} ${NVL72_REPLACED:--} $MASTER_ADDR $SLURM_JOB_NODELIST" \
	>>"$folder/$SLURM_JOB_ID.runs"
echo "output of run $run"

kill_on_bad_exit=1
[[ $mode != hanging ]] || kill_on_bad_exit=0

# The task waits without starting a process, on a pipe that nothing writes to.
# shellcheck disable=SC2016 # for the tasks' shell
srun ${TRAIN_SRUN_OPTIONS:+"$TRAIN_SRUN_OPTIONS"} --ntasks-per-node=1 --kill-on-bad-exit=$kill_on_bad_exit bash -c '
	[[ $2 != stubborn ]] || trap "" TERM
	gpus=$3/hardware/$SLURMD_NODENAME/gpus
	exec 8<> <(:) 9<"$gpus/events"
	mapfile -u 9
	echo "$SLURM_PROCID $SLURMD_NODENAME $EPOCHREALTIME $MASTER_ADDR $$" >>"$1"
	while ((SECONDS < 3000)) && ! compgen -G "$gpus/*.lost" >/dev/null; do
		while read -ru 9 _ xid; do
			[[ $xid != @(48|79|119|149) ]] || exit 1
		done
		read -rt 0.2 -u 8
	done
	exit 1' task "$folder/$SLURM_JOB_ID.$run.tasks" "$mode" "$folder/.."
status=$?
[[ $mode == careless ]] || exit $status
echo "the script has gone on"
