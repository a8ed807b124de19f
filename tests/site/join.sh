#!/bin/bash
# Runs in each machine as it boots. /shared/site has the site's files.
set -euo pipefail
cd /shared/site
name=$(</proc/sys/kernel/hostname)

cp hosts /etc/hosts
ip address add "$(awk -v name="$name" '$2 == name { print $1 }' hosts)/24" dev eth0
ip link set eth0 up
install -D -m 600 id.pub /root/.ssh/authorized_keys
install -d -m 700 -o trainer /home/trainer/.ssh
install -m 600 -o trainer id.pub /home/trainer/.ssh/authorized_keys

services=()
if grep -q '^AuthType=auth/slurm' slurm.conf; then
	install -m 600 -o slurm key /etc/slurm/slurm.key
else
	install -m 600 -o munge key /etc/munge/munge.key
	services+=(munge)
fi

if [[ $name == ctl ]] || ! grep -q enable_configless slurm.conf; then
	cp ./*.conf /etc/slurm
else
	echo 'SLURMD_OPTIONS="--conf-server ctl"' >/etc/default/slurmd
fi

if [[ $name == ctl ]]; then
	services+=(slurmctld srackd)
else
	# The GPUs are the lab's stand-in. In /run, they are whole again after a boot.
	for gpu in 0 1 2 3; do
		mknod -m 666 /dev/nvidia$gpu c 195 $gpu
	done
	install -d -m 755 /run/gpus
	echo 1 >/run/gpus/clique
	: >/run/gpus/events
	echo LAB_GPU_DIR=/run/gpus >>/etc/default/slurmd
	services+=(slurmd)
fi
sync
systemctl start --no-block "${services[@]}"
