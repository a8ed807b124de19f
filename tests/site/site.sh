# shellcheck shell=bash
# ./lab site: a controller and a rack of three nodes, in virtual machines on a network of their own.

readonly MACHINES=(ctl n1 n2 n3) ARM_MACHINE=n2
readonly HOST_PACKAGES=(mmdebstrap qemu-system-x86 qemu-system-arm qemu-user-static qemu-utils iproute2
	openssh-client e2fsprogs cpio kmod xz-utils git python3)

number_of() {
	[[ " ${MACHINES[*]} " == *" $1 "* ]] || die "the site's machines are: ${MACHINES[*]}"
	if [[ $1 == ctl ]]; then echo 10; else echo $((10 + ${1#n})); fi
}

machine_pid() {
	live_pid "$LAB_DIR/run/$1.pid" "$LAB_DIR/$1.qcow2"
}

machine_is_off() {
	! machine_pid "$1" >/dev/null
}

network_pid() {
	live_pid "$LAB_DIR/run/network.pid" "$LAB_DIR/network"
}

on_network() {
	local pid
	pid=$(network_pid) || die "there is no site in $LAB_DIR; start one with ./lab site up"
	nsenter --target "$pid" --net "$@"
}

# It has no route out.
start_network() {
	local machine
	# shellcheck disable=SC2016 # for the inner shell
	setsid unshare --net bash -c 'echo $$ >"$1/run/network.pid"; exec -a "$1/network" sleep "$2"' \
		network "$LAB_DIR" "${LAB_LIFETIME:-14400}" </dev/null &>/dev/null 3>&- 9>&- &
	wait_until 10 network_pid >/dev/null || die "there is no network namespace"
	on_network ip link add site up type bridge
	on_network ip address add 10.72.0.1/24 dev site
	for machine in "${MACHINES[@]}"; do
		on_network ip tuntap add "$machine" mode tap
		on_network ip link set "$machine" master site up
	done
}

# write_site_settings LIKE
write_site_settings() {
	cat <<END
ClusterName=site
SlurmctldHost=ctl
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmctldPidFile=/run/slurmctld/slurmctld.pid
SlurmctldLogFile=/shared/log/slurmctld.log
SlurmdLogFile=/shared/log/%n.log
SlurmdParameters=config_overrides
SelectType=select/cons_tres
ProctrackType=proctrack/cgroup
GresTypes=gpu
MpiDefault=pmix
MailProg=/bin/true
$PROMPT_SCHEDULING
NodeName=n[1-3] CPUs=1 RealMemory=600 Gres=gpu:4
PartitionName=train Nodes=ALL Default=YES
END
	sed -n '/^TopologyPlugin=/,/^Epilog=/p' "$LAB_ROOT/README.md"
	case $1 in
	nebius) printf '%s\n' SlurmctldParameters=enable_stepmgr PrologFlags=Contain KillOnBadExit=1 MessageTimeout=60 TCPTimeout=15 ;;
	slinky) printf '%s\n' AuthType=auth/slurm CredType=cred/slurm SlurmctldParameters=enable_configless ;;
	esac
}

write_site() {
	local files=$LAB_DIR/shared/site machine
	mkdir -p "$files"
	mkdir -m 1777 "$LAB_DIR"/shared/{log,jobs}
	write_site_settings "$1" >"$files/slurm.conf"
	printf '%s\n' 'BlockName=r1 Nodes=n[1-3]' BlockSizes=1 >"$files/topology.conf"
	# Emulated machines that share two cores may stand still for seconds.
	printf '%s\n' 'SliceNodes=2 DeadAfter=20 Strikes=0 NodeOverhead=0' 'RackName=r1 Limit=20kW' >"$files/nvl72.conf"
	echo 'required spank_nvl72.so' >"$files/plugstack.conf"
	echo 'Name=gpu File=/dev/nvidia[0-3]' >"$files/gres.conf"
	printf '%s\n' CgroupPlugin=cgroup/v2 ConstrainDevices=yes ConstrainCores=yes >"$files/cgroup.conf"
	echo '127.0.0.1 localhost' >"$files/hosts"
	for machine in "${MACHINES[@]}"; do
		echo "10.72.0.$(number_of "$machine") $machine"
	done >>"$files/hosts"
	head -c 1024 /dev/urandom >"$files/key"
	ssh-keygen -q -t ed25519 -N '' -f "$LAB_DIR/run/id"
	cp "$LAB_DIR/run/id.pub" "$files/id.pub"
	cp "$LAB_ROOT"/tests/site/{join.sh,ring.py} "$files"
}

architecture_of() {
	if [[ $1 == "$ARM_MACHINE" ]]; then echo arm64; else echo amd64; fi
}

power_on() {
	local architecture console=ttyS0 qemu=(qemu-system-x86_64 -machine q35 -cpu Nehalem)
	architecture=$(architecture_of "$1")
	[[ $architecture == amd64 ]] || console=ttyAMA0 qemu=(qemu-system-aarch64 -machine virt -cpu cortex-a72)
	machine_is_off "$1" || die "$1 is on already"
	on_network setsid timeout "${LAB_LIFETIME:-14400}" "${qemu[@]}" -accel tcg -m 1024 -nodefaults -display none \
		-kernel "$SITE_CACHE/kernel-$architecture" -initrd "$SITE_CACHE/initrd-$architecture" \
		-append "console=$console quiet mitigations=off apparmor=0 net.ifnames=0 systemd.hostname=$1" \
		-drive "file=$LAB_DIR/$1.qcow2,if=virtio,cache=unsafe" -device virtio-rng-pci \
		-netdev "tap,id=lan,ifname=$1,script=no" -device "virtio-net-pci,netdev=lan,romfile=,mac=52:54:00:72:00:$(number_of "$1")" \
		-virtfs "local,path=$LAB_DIR/shared,mount_tag=shared,security_model=passthrough" \
		-serial "file:$LAB_DIR/log/$1.console" -pidfile "$LAB_DIR/run/$1.pid" \
		</dev/null &>"$LAB_DIR/log/$1.out" 3>&- 9>&- &
	wait_until 20 machine_pid "$1" >/dev/null || die "$1 did not start: $(<"$LAB_DIR/log/$1.out")"
}

power_off() {
	local pid
	pid=$(machine_pid "$1") || return 0
	kill -KILL "$pid"
	wait_until 20 machine_is_off "$1"
	forget_connections "$1"
}

# run_on [USER@]MACHINE COMMAND...
run_on() {
	local user=root machine=${1#*@}
	[[ $1 != *@* ]] || user=${1%@*}
	on_network ssh -F none -q -i "$LAB_DIR/run/id" -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null \
		-o ConnectTimeout=20 -o ServerAliveInterval=10 -o KexAlgorithms=curve25519-sha256 \
		-o ControlMaster=auto -o ControlPersist=120 -o "ControlPath=$LAB_DIR/run/$user@$machine" \
		"$user@10.72.0.$(number_of "$machine")" "$(printf '%q ' "${@:2}")" 3>&- 9>&-
}

forget_connections() {
	local socket
	for socket in "$LAB_DIR"/run/*@"$1"; do
		[[ ! -S $socket ]] || ssh -F none -q -o "ControlPath=$socket" -O exit "$1" || rm -f "$socket"
	done
}

site_is_ready() {
	[[ $(run_on ctl srack nodes 2>/dev/null </dev/null | grep -c ' ok ') == 3 &&
		$(run_on ctl sinfo -h -o %T </dev/null) == idle ]]
}

site_up() {
	local like=${2:-nebius} machine
	[[ $* =~ ^(|--like\ (nebius|slinky))$ ]] || die "usage: ./lab site up [--like nebius|slinky]"
	((EUID == 0)) || die "the site needs root, for its network and its disks"
	[[ $(uname -m) == x86_64 ]] || die "the site needs an x86-64 host"
	! network_pid >/dev/null || die "a site already runs in $LAB_DIR; stop it with ./lab site down"
	install_packages "${HOST_PACKAGES[@]}"
	ensure_images
	umask 022
	reset_lab_dir shared
	trap site_down EXIT
	write_site "$like"
	start_network
	for machine in "${MACHINES[@]}"; do
		qemu-img create -q -f qcow2 -F raw -b "$SITE_CACHE/disk-$(architecture_of "$machine")" "$LAB_DIR/$machine.qcow2"
		power_on "$machine"
	done
	POLL=3 wait_until 900 site_is_ready || die "the site did not come up; see $LAB_DIR/log and $LAB_DIR/shared/log"
	trap - EXIT
	say "The site is up in $LAB_DIR. To use it: eval \"\$(./lab site env)\""
}

site_down() {
	local machine pid
	for machine in "${MACHINES[@]}"; do
		power_off "$machine"
	done
	! pid=$(network_pid) || kill "$pid"
}

# The commands run on the controller: sbatch and srun as an ordinary user, and the others as root.
site_env() {
	local command user
	on_network true
	mkdir -p "$LAB_DIR/run/bin"
	for command in sbatch srun scancel scontrol sinfo squeue srack; do
		user=root
		[[ $command != @(sbatch|srun) ]] || user=trainer
		printf '#!/bin/bash\nLAB_DIR=%q exec %q site run %s@ctl env -C /shared/jobs %s "$@" </dev/null\n' \
			"$LAB_DIR" "$LAB_ROOT/lab" $user $command | install -m 755 /dev/stdin "$LAB_DIR/run/bin/$command"
	done
	printf 'export LAB_DIR=%q\n' "$LAB_DIR"
	# shellcheck disable=SC2016 # for the shell that reads this
	printf 'export PATH=%q:"$PATH"\n' "$LAB_DIR/run/bin"
}

lab_site() {
	case ${1:-}/$# in
	up/*) site_up "${@:2}" ;;
	env/1 | down/1) "site_$1" ;;
	run/[!12] | run/??*) run_on "${@:2}" ;;
	on/2 | off/2) number_of "$2" >/dev/null && "power_$1" "$2" ;;
	cut/2) number_of "$2" >/dev/null && forget_connections "$2" && on_network ip link set "$2" nomaster ;;
	connect/2) number_of "$2" >/dev/null && on_network ip link set "$2" master site ;;
	*) die "usage: ./lab site up [--like nebius|slinky] | env | down | run [USER@]MACHINE COMMAND... | on|off|cut|connect MACHINE" ;;
	esac
}
