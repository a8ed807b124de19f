# shellcheck shell=bash
# A lab node's stand-in hardware: a folder with its kernel log, boot time, PCI devices, GPUs and ports.

readonly GPU_DOMAINS=(0008 0009 0018 0019)
readonly FIRST_PORT=sys/class/infiniband/mlx5_0/ports/1

hardware_of() {
	echo "$LAB_DIR/hardware/$1"
}

# As hwloc exports it: one GB200 tray's GPUs and NICs.
write_tray() {
	local sets='cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"' domain
	local device='<object type="PCIDev" pci_busid="%s" pci_type="%s [10de:0000] a1"/>\n'
	echo '<?xml version="1.0" encoding="UTF-8"?>'
	echo '<topology version="2.0">'
	echo "<object type=\"Machine\" os_index=\"0\" $sets allowed_cpuset=\"0x1\" allowed_nodeset=\"0x1\">"
	echo "<object type=\"NUMANode\" os_index=\"0\" $sets/>"
	echo "<object type=\"PU\" os_index=\"0\" $sets/>"
	# shellcheck disable=SC2059
	for domain in "${GPU_DOMAINS[@]}"; do
		printf "$device" "$domain:03:00.0" '0207 [15b3:1021]' "$domain:06:00.0" '0302 [10de:2941]'
	done
	echo '</object>'
	echo '</topology>'
}

# write_hardware FOLDER. Its second network port is unused.
write_hardware() {
	local port
	mkdir -p "$1"/{dev,proc,gpus} "$1"/sys/class/infiniband/mlx5_{0,1}/ports/1/counters
	: >"$1/dev/kmsg"
	: >"$1/gpus/events"
	echo 0 >"$1/gpus/clique"
	echo "btime $((EPOCHSECONDS - 60))" >"$1/proc/stat"
	write_tray >"$1/hardware.xml"
	for port in "$1"/sys/class/infiniband/*/ports/1; do
		echo '1: DOWN' >"$port/state"
		echo 0 >"$port/counters/link_downed"
	done
	echo '4: ACTIVE' >"$1/$FIRST_PORT/state"
}

# Each block of the topology is an NVLink domain; a node in none is in domain 0.
create_hardware() {
	local node rack=0 nodes template=$LAB_DIR/hardware/.template
	write_hardware "$template"
	while read -r node; do
		cp -rT "$template" "$LAB_DIR/hardware/$node"
	done <"$LAB_DIR/etc/nodes"
	while read -r nodes; do
		((++rack))
		for node in $(scontrol show hostnames "$nodes"); do
			echo $rack >"$LAB_DIR/hardware/$node/gpus/clique"
		done
	done < <(scontrol show topology | grep -oP '^BlockName=.*Nodes=\K[^\s(]+')
}

# raise_xid NODE XID GPU [TEXT]: as the driver reports one, in the kernel log and as an NVML event.
raise_xid() {
	local folder text
	folder=$(hardware_of "$1")
	case $2 in
	79) text='GPU has fallen off the bus.' && : >"$folder/gpus/$3.lost" ;;
	145) text='pid=4242, name=python, RLW_SRC_TRACK Nonfatal XC1 i0 Link 02' ;;
	14[4-9] | 150) text='NETIR_LINK_EVT Fatal XC0 i0 Link 00' ;;
	154) text='GPU recovery action changed from 0x0 (None) to 0x4 (Drain and Reset)' ;;
	*) text='pid=4242, name=python, lab fault' ;;
	esac
	text=${4:-$text}
	[[ $2 != 154 || ! $text =~ \ to\ 0x([0-9]) ]] || echo "${BASH_REMATCH[1]}" >"$folder/gpus/$3.recovery"
	echo "4,1,${EPOCHREALTIME/./},-;NVRM: Xid (PCI:${GPU_DOMAINS[$3]}:06:00): $2, $text" >>"$folder/dev/kmsg"
	echo "$3 $2" >>"$folder/gpus/events"
}

# set_port NODE STATE. In place and at one width, so that no reader finds the file empty.
set_port() {
	printf '%-9s\n' "$2" 1<>"$(hardware_of "$1")/$FIRST_PORT/state"
}

# break_hardware KIND NODE. tests/nvml/stand_in.c says what the files mean.
break_hardware() {
	local gpus
	gpus=$(hardware_of "$2")/gpus
	case $1 in
	fabric) echo $((0x119a)) >"$gpus/0.fabric" ;;
	thermal) echo $((0x48)) >"$gpus/0.slowdown" ;;
	nvml) : >"$gpus/blocked" ;;
	nic) set_port "$2" '1: DOWN' ;;
	esac
}

# The GPUs and ports are whole again, and the node has booted since Slurm last gave a reason for it.
# The kernel log keeps its lines.
mend_hardware() {
	local folder
	folder=$(hardware_of "$1")
	rm -f "$folder"/gpus/{blocked,unloaded,*.{lost,error,remap,repair,recovery,recoveries,joining,fabric,slowdown,spins}}
	[[ ! -e $folder/$FIRST_PORT/state ]] || set_port "$1" '4: ACTIVE'
	echo "btime $((EPOCHSECONDS + 1))" >"$folder/proc/stat"
}
