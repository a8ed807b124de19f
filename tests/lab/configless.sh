#!/usr/bin/env bash
# configless.sh SLURMD [OPTION...], in a mount namespace of its own: a slurmd that sees none of the
# lab's configuration files. Such a slurmd expects munge in /run, and writes there.
set -euo pipefail

port=$(sed -n 's/^SlurmctldPort=//p' "$SLURM_CONF")
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs "$LAB_DIR/etc"
mkdir /run/munge
ln -s "$LAB_DIR/run/munge.socket" /run/munge/munge.socket.2
exec env -u SLURM_CONF "$@" --conf-server "127.0.0.1:$port"
