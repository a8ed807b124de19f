#!/usr/bin/env bash
# train.sh FOLDER [MODE]: the batch script of a stand-in training job, one task a node.
#
# The script adds a line to FOLDER/JOB.runs for each run:
#     restart-count time failover-count replaced master nodes
# and each task one to FOLDER/JOB.RESTART-COUNT.tasks:
#     rank node time master process-id
#
# The tasks ignore SIGTERM, as they do in a hung collective. With MODE "polite" they do not.
folder=$1 mode=${2:-stubborn} run=${SLURM_RESTART_COUNT:-0}

MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
export MASTER_ADDR
echo "$run $EPOCHREALTIME ${NVL72_FAILOVER_COUNT:--} ${NVL72_REPLACED:--} $MASTER_ADDR $SLURM_JOB_NODELIST" \
	>>"$folder/$SLURM_JOB_ID.runs"
echo "output of run $run"

# shellcheck disable=SC2016 # for the tasks' shell
srun --ntasks-per-node=1 --kill-on-bad-exit=0 bash -c '
	[[ $2 == polite ]] || trap "" TERM
	echo "$SLURM_PROCID $SLURMD_NODENAME $EPOCHREALTIME $MASTER_ADDR $$" >>"$1"
	exec sleep 3000' task "$folder/$SLURM_JOB_ID.$run.tasks" "$mode"
