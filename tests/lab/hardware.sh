# shellcheck shell=bash
# A lab node's stand-in hardware: a folder with its kernel log, boot time, PCI devices and GPUs.

readonly GPU_DOMAINS=(0008 0009 0018 0019)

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

# Each block of the topology is an NVLink domain; a node in none is in domain 0.
create_hardware() {
	local node rack=0 nodes folder tray
	tray=$(write_tray)
	while read -r node; do
		folder=$LAB_DIR/hardware/$node
		mkdir -p "$folder"/{dev,proc,gpus}
		: >"$folder/dev/kmsg"
		: >"$folder/gpus/events"
		echo 0 >"$folder/gpus/clique"
		echo "btime $((EPOCHSECONDS - 60))" >"$folder/proc/stat"
		echo "$tray" >"$folder/hardware.xml"
	done <"$LAB_DIR/etc/nodes"
	while read -r nodes; do
		((++rack))
		for node in $(scontrol show hostnames "$nodes"); do
			echo $rack >"$LAB_DIR/hardware/$node/gpus/clique"
		done
	done < <(scontrol show topology | grep -oP '^BlockName=.*Nodes=\K[^\s(]+')
}

# raise_xid NODE XID GPU: as the driver reports one, in the kernel log and as an NVML event.
raise_xid() {
	local folder text='pid=4242, name=python, lab fault'
	folder=$(hardware_of "$1")
	case $2 in
	79) text='GPU has fallen off the bus.' && : >"$folder/gpus/$3.lost" ;;
	14[4-9] | 150) text='NETIR_LINK_EVT Fatal XC0 i0 Link 00' ;;
	154) text='GPU recovery action changed from 0x0 (None) to 0x4 (Drain and Reset)' &&
		echo 4 >"$folder/gpus/$3.recovery" ;;
	esac
	echo "4,1,${EPOCHREALTIME/./},-;NVRM: Xid (PCI:${GPU_DOMAINS[$3]}:06:00): $2, $text" >>"$folder/dev/kmsg"
	echo "$3 $2" >>"$folder/gpus/events"
}

# The GPUs are whole again, and the node has booted since Slurm last gave a reason for it.
# The kernel log keeps its lines.
mend_hardware() {
	local folder
	folder=$(hardware_of "$1")
	rm -f "$folder"/gpus/*.{lost,remap,recovery}
	echo "btime $((EPOCHSECONDS + 1))" >"$folder/proc/stat"
}
