# shellcheck shell=bash
# Writes a lab cluster's configuration.

readonly RACK_NODES=18

write_topology() {
	awk -v racks="$1" -v size=$RACK_NODES 'BEGIN {
		# Slurm keeps a name in one piece only while its number has as many digits as its neighbours.
		node = racks * size > 9999 ? "%05d" : "%04d"
		rack = racks > 999 ? "r%04d" : "r%03d"
		for (r = 0; r < racks; r++)
			printf "BlockName=" rack " Nodes=n[" node "-" node "]\n", r + 1, r * size + 1, (r + 1) * size
		print "BlockSizes=" size
	}'
}

# The nodes of a topology file, one a line, in natural order, as a site would list them. A file
# without any still gets one, so that it is slurmctld that says what is wrong with it.
topology_nodes() {
	local lists
	lists=$(sed -e 's/\r$//' -e 's/#.*//' "$1" | sed -e ':a' -e '/\\ *$/{N;s/\\ *\n//;ba}' |
		grep -oiP '\bNodes\s*[=:]\s*"?\K[^\s"]+' | paste -sd,) || true
	tr , '\n' <<<"${lists:-n0001}" | awk '
		{ list = list sep $0; sep = "," }
		length(list) > 20000 && gsub(/\[/, "[", list) == gsub(/\]/, "]", list) { print list; list = sep = "" }
		END { if (list) print list }' | while read -r lists; do
		SLURM_CONF=$LAB_DIR/etc/slurm.conf "$SLURM_PREFIX/bin/scontrol" show hostnames "$lists"
	done | sort -uV
}

# Prints the first of N consecutive TCP ports, below the ephemeral range, that nothing uses.
free_ports() {
	local count=$1 first try
	for ((try = 0; try < 100; try++)); do
		first=$((10000 + SRANDOM % (22000 - count)))
		cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | awk -v low="$(printf %04X $first)" \
			-v high="$(printf %04X $((first + count)))" '
			{ port = substr($2, index($2, ":") + 1) "" }
			port >= low "" && port < high "" { busy = 1 }
			END { exit busy }' && echo $first && return
	done
	die "found no $count free ports in a row"
}

# write_settings PORT
write_settings() {
	cat <<END
ClusterName=lab
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$1
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$LAB_DIR/run/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny,nvl72_port=$(($1 + 1))
StateSaveLocation=$LAB_DIR/state
SlurmdSpoolDir=$LAB_DIR/spool/%n
SlurmctldPidFile=$LAB_DIR/run/slurmctld.pid
SlurmdPidFile=$LAB_DIR/run/%n.pid
SlurmctldLogFile=$LAB_DIR/log/slurmctld.log
SlurmdLogFile=$LAB_DIR/log/%n.log
ProctrackType=proctrack/pgid
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
GresTypes=gpu
MpiDefault=none
MailProg=/bin/true
Epilog=/bin/true
END
	# Packages put the suite among Slurm's own plugins.
	[[ -n ${LAB_TOOLS:-} ]] ||
		echo "PluginDir=$SUITE_PREFIX/lib/slurm:$(dirname "$(find "$SLURM_PREFIX"/lib* -name libslurmfull.so -print -quit)")"
}

write_plugins() {
	if (($1)); then
		echo TopologyPlugin=topology/block
		return
	fi
	cat <<END
TopologyPlugin=topology/nvl72
JobSubmitPlugins=nvl72
PrEpPlugins=script,nvl72_failover,nvl72_power
TaskPlugin=task/nvl72
END
}

# write_nodes KIND FIRST_PORT < names. A slurmd has a port of its own, and a stand-in an address.
# Slurm schedules cloud nodes without hearing from them, and their jobs stay CONFIGURING.
write_nodes() {
	[[ $1 != cloud ]] || printf '%s\n' Resume{Program=/bin/true,Timeout=60000,Rate=0} \
		Suspend{Program=/bin/true,Time=60000}
	echo "NodeName=DEFAULT Sockets=2 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=65536 Gres=gpu:4"
	awk -v kind="$1" -v port="$2" '
		kind == "slurmd" { print "NodeName=" $0 " NodeHostname=" $0 " NodeAddr=127.0.0.1 Port=" port++ }
		kind == "stand-in" { printf "NodeName=%s NodeAddr=127.%d.%d.%d Port=%d\n", $0, 1 + NR / 62500, NR / 250 % 250, 1 + NR % 250, port }
		kind == "cloud" { print "NodeName=" $0 " NodeAddr=127.0.0.1 State=CLOUD" }'
	echo "PartitionName=train Nodes=ALL Default=YES MaxTime=INFINITE State=UP"
}

# add_slurm_line LINE. A line for a key, node or partition that the lab has set takes its place,
# though Epilog lines add up in Slurm; a key without a value only removes the lab's.
add_slurm_line() {
	local conf=$LAB_DIR/etc/slurm.conf line=$1 start
	start=${line%%=*}=
	case ${start,,} in
	nodename= | partitionname= | nodeset= | downnodes=) start="${line%% *} " ;;
	esac
	START=${start,,} awk 'index(tolower($0), ENVIRON["START"]) != 1' "$conf" >"$conf.new"
	[[ $line == "$start" ]] || printf '%s\n' "$line" >>"$conf.new"
	mv "$conf.new" "$conf"
}

uses_munge() {
	! grep -qiE '^AuthType=(auth/)?slurm' "$LAB_DIR/etc/slurm.conf"
}

# The exports that point Slurm's commands at this cluster.
write_environment() {
	local libraries=$BUILD_DIR/objects/tests/lab/.libs preloads=()
	printf 'export SLURM_CONF=%q\n' "$LAB_DIR/etc/slurm.conf"
	printf 'export LAB_DIR=%q\n' "$LAB_DIR"
	# shellcheck disable=SC2016 # for the shell that reads this
	printf 'export PATH=%q:"$PATH"\n' "$SUITE_PREFIX/bin:$SLURM_PREFIX/bin"
	# shellcheck disable=SC2016
	printf 'export MANPATH=%q:"${MANPATH:-}"\n' "$SUITE_PREFIX/share/man"
	[[ $(getent ahostsv4 "$(uname -n)" | awk 'NR == 1 { print $1 }') == 127.0.0.1 ]] ||
		preloads+=("$libraries/loopback_name.so")
	if ! uses_munge; then
		preloads+=("$libraries/private_run.so")
		printf 'export LAB_RUN=%q\n' "$LAB_DIR/run"
	fi
	((${#preloads[@]} == 0)) || printf 'export LD_PRELOAD=%q\n' "$(IFS=: && echo "${preloads[*]}")"
}
