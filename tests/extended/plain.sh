#!/usr/bin/env bash
# plain.sh PROGRAM FOLDER [requeue]: the batch script of plain.py, on two nodes of the lab. With
# "requeue" it requeues itself when its step fails, as is done on stock Slurm.

# Gloo and torchrun's store would listen on every address.
export GLOO_SOCKET_IFNAME=lo OMP_NUM_THREADS=1
export LD_PRELOAD="$BUILD_DIR/objects/tests/lab/.libs/loopback_bind.so${LD_PRELOAD:+:$LD_PRELOAD}"
port=$((${FIRST_PORT:-9000} + 10 * SLURM_JOB_ID + ${SLURM_RESTART_COUNT:-0}))

# shellcheck disable=SC2016 # for the tasks' shell
srun --kill-on-bad-exit bash -c 'exec "$0" --node-rank="$SLURM_NODEID" "$@"' "${LAB_PYTHON%/*}/torchrun" \
	--nnodes=2 --master-addr=127.0.0.1 --master-port=$port "$1" "$2" && exit
[[ -z ${3:-} ]] || scontrol requeue "$SLURM_JOB_ID"
exit 1
