#!/usr/bin/env bats
# Bad configuration, as slurmctld and 'srack check' report it.

load helpers

teardown() {
	stop_lab
}

# refused PLACE CAUSE [UP OPTION...]: slurmctld and srack check both say so.
refused() {
	new_lab_dir
	run ! lab up --controller-only "${@:3}"
	contains "$output" "fatal: nvl72: $LAB_DIR/etc/$1 "
	contains "$output" "$2"
	eval "$(lab env)"
	run -1 srack check
	contains "$output" "error: $LAB_DIR/etc/$1 "
	contains "$output" "$2"
}

@test "an empty topology" {
	refused topology.conf:1: "no racks" --topology "$(test_file topology.conf '')"
}

@test "a generator that found no racks" {
	refused topology.conf:1: "no racks: the file has BlockSizes=-1" --topology "$(test_file topology.conf BlockSizes=-1)"
}

@test "Azure's topology with every rack commented out" {
	require_shared_data
	refused topology.conf:17: "no racks" --topology "$SHARED_DATA/topology/azure-all-commented.conf"
}

@test "a node in two racks" {
	refused topology.conf:2: "node n18 is in two racks, a (line 1) and b" \
		--topology "$(test_file topology.conf 'BlockName=a Nodes=n[01-18]' 'BlockName=b Nodes=n[18-35]')"
}

@test "a slice larger than the rack" {
	refused nvl72.conf:2: "SliceNodes=19 is larger than the rack" --conf '# slices' --conf SliceNodes=19
}

@test "an unknown key" {
	refused nvl72.conf:1: "unknown key 'SpareNodes'" --conf SpareNodes=2
}

@test "a reconfigure with a bad file is refused, and the controller carries on" {
	start_lab --racks 1
	job=$(started -N16)
	echo Nonsense=1 >"$LAB_DIR/etc/nvl72.conf"
	run ! scontrol reconfigure
	contains "$(controller_log)" "nvl72.conf:1: unknown key 'Nonsense'"
	set_down n0001
	eventually logged_by_controller "failover 1 of JobId=$job took"
}

@test "nvl72.conf with a byte-order mark, CRLF, other case, continuations and Include" {
	start_lab --racks 2 --controller-only --conf Platform=gb300 --conf 'RackName=r002 SliceNodes=12'
	expected=$(srack --json)
	contains "$expected" '"slice_nodes": 12'
	printf '\xef\xbb\xbfPLATFORM = GB300\r\ninclude racks.conf\r\n' >"$LAB_DIR/etc/nvl72.conf"
	printf 'rackname=r002 \\\r\n   slicenodes=12 # why\r\n' >"$LAB_DIR/etc/racks.conf"
	reconfigure
	same "$(srack --json)" "$expected"
}

# The lab itself does without cgroups, and its nodes without slurmd are asleep.
as_on_a_real_site() {
	sed -i '/^ProctrackType/d; /^Suspend/d' "$SLURM_CONF"
	rm "$LAB_DIR/etc/cgroup.conf"
}

@test "the samples in etc/ are valid" {
	start_lab --controller-only --srackd --topology "$ROOT/etc/topology.conf.example" \
		--slurm-conf 'PartitionName=bench Nodes=ALL' --slurm-conf 'PartitionName=scavenge Nodes=ALL'
	sed -E 's/^#([A-Za-z]+=)/\1/' "$ROOT/etc/nvl72.conf.example" >"$LAB_DIR/etc/nvl72.conf"
	cp "$ROOT/etc/plugstack.conf.example" "$LAB_DIR/etc/plugstack.conf"
	grep -v '^PluginDir' "$ROOT/etc/slurm.conf.example" >>"$SLURM_CONF"
	as_on_a_real_site
	run -0 srack check
	same "$(grep -c warning: <<<"$output")" 1
	contains "$output" "warning: srackd does not hear from"
}

# checked_with SED-SCRIPT: runs srack check on an edited copy of slurm.conf.
checked_with() {
	sed -E "$1" "$SLURM_CONF" >"$LAB_DIR/etc/edited.conf"
	run srack check "$LAB_DIR/etc/edited.conf"
}

@test "srack check finds what would not load or not work" {
	start_lab --racks 1 --controller-only
	as_on_a_real_site
	run -0 srack check --json
	same "$(jq -c '[.ok, .errors, (.warnings | length), .linked, .spare_nodes]' <<<"$output")" '[true,[],1,false,2]'
	run -0 srack check
	contains "$output" "run 'systemctl enable --now srackd'"
	lacks "$output" Ready
	checked_with 's|^PluginDir=[^:]*:|PluginDir=|'
	contains "$status $output" "1 error: "
	contains "$output" "topology_nvl72.so is not in PluginDir"
	checked_with 's|topology/nvl72|topology/block|'
	contains "$output" "set TopologyPlugin=topology/nvl72"
	checked_with 's|cons_tres|linear|'
	contains "$output" "no spares are kept"
	checked_with 's|^TaskPlugin=.*|TaskPlugin=task/none,nvl72|'
	contains "$output" "drops the whole list"
	checked_with 's|script,||'
	contains "$output" "no Prolog or Epilog runs"
	checked_with '/^TaskPlugin/d'
	contains "$status $output" "0 warning: "
	contains "$output" UnkillableStepTimeout=180
	checked_with '/^Epilog/d'
	contains "$output" "Epilog=/bin/true is enough"
	sed -i 's/^/#/' "$LAB_DIR/etc/plugstack.conf"
	contains "$(srack check)" "without 'required spank_nvl72.so'"
}

@test "srack check names each setting that slows a failover, with the line to write" {
	start_lab --racks 100 --controller-only --slurm-conf 'NodeSet=gpus Nodes=n[0001-1800]'
	run -0 srack check
	for line in ProctrackType=proctrack/cgroup CgroupPlugin=autodetect EpilogMsgTime=227 'SuspendExcNodes=n[0001-1800]'; do
		contains "$output" "; write $line"
	done
	for line in 'SuspendExcNodes=n[0001-1800]' SuspendExcNodes=gpus SuspendExcParts=train; do
		checked_with "\$a $line\nEpilogMsgTime=227"
		lacks "$output" "write Suspend"
		lacks "$output" "write EpilogMsgTime"
	done
	checked_with "\$a SuspendExcNodes=n[0001-1800]:2\nEpilogMsgTime=0"
	contains "$output" "write Suspend"
	contains "$output" "with EpilogMsgTime=0"
}

@test "srack check is ready only with a link that works, and names the nodes that are unheard or whose IMEX waits for ever" {
	start_watched_lab --topology "$(test_file topology.conf 'BlockName=r1 Nodes=n[1-4]' BlockSizes=1)" --conf SliceNodes=3
	mkdir "$LAB_DIR/real"
	cp "$LAB_DIR"/etc/{slurm,topology,nvl72,plugstack}.conf "$LAB_DIR/real"
	sed -i '/^ProctrackType/d' "$LAB_DIR/real/slurm.conf"
	says() { [[ $(srack check "$LAB_DIR/real/slurm.conf") == *"$1" ]]; }
	eventually says Ready.

	for setting in 'n2 -1' 'n3 10'; do
		printf '# IMEX_NODE_DISCONNECTED_GRACE_TIME=5\r\nIMEX_NODE_DISCONNECTED_GRACE_TIME=%s\r\n' "${setting#* }" |
			install -D /dev/stdin "$LAB_DIR/hardware/${setting% *}/etc/nvidia-imex/config.cfg"
		lab crash "${setting% *}"
		lab start "${setting% *}"
	done
	lab crash n4
	eventually json_has '.unheard_nodes == "n4" and (.warnings[-1] | endswith("GRACE_TIME=10 on n2"))' srack check --json
	says "Ready, but see the warnings."

	sed -i 's/munge.socket/no.socket/' "$LAB_DIR/real/slurm.conf"
	run -1 srack check "$LAB_DIR/real/slurm.conf"
	contains "$output" "cannot reach srackd"
	contains "$output" "munge: "
}

@test "srack check notices a plugin built for another Slurm" {
	start_lab --racks 1 --controller-only
	echo 'const unsigned plugin_version = 0x170b01;' |
		cc -shared -x c -o "$LAB_DIR/etc/task_nvl72.so" -
	checked_with "s|^PluginDir=|&$LAB_DIR/etc:|"
	contains "$output" "task_nvl72.so was built for Slurm 23.11.1"
}

@test "configure refuses an older Slurm, and takes a newer one only on request" {
	cd "$BATS_TEST_TMPDIR"
	mkdir -p slurm/src/slurmctld odd/place/slurm
	touch slurm/src/slurmctld/slurmctld.h odd/place/slurm/libslurmfull.so
	echo "pkglibdir = $PWD/odd/place/slurm" >slurm/Makefile
	configure_for() {
		echo "#define SLURM_VERSION_STRING \"$1\"" >slurm/config.h
		"$BUILD_DIR/source/configure" --cache-file=cache --no-create --with-slurm-source=slurm "${@:2}"
	}
	run -0 configure_for 26.11.0 --enable-untested-slurm
	contains "$output" "WARNING: Slurm 26.11.0 is untested"
	contains "$output" "libslurmfull... $PWD/odd/place/slurm"
	run -1 configure_for 26.11.0
	contains "$output" "give --enable-untested-slurm"
	run -1 configure_for 24.05.8 --enable-untested-slurm
	contains "$output" "this is Slurm 24.05.8; slurm-nvl72 supports 24.11, 25.05, 25.11 and 26.05"
}

@test "a list of billions of names, in slurm.conf or as an argument, is refused before it is expanded" {
	local billions='a[1-60000]b[1-60000]c[1-60000]' racks
	racks=$(test_file topology.conf 'BlockName=r1 Nodes=n[1-18]')
	bounded() { (ulimit -v 1000000 && exec timeout 60 "$SUITE_PREFIX/bin/srack" "$@"); }
	run -1 bounded check "$(test_file slurm.conf ClusterName=lab "NodeName=$billions")"
	contains "$output" "slurm.conf:2: NodeName=$billions is not a list of at most 65536 names"
	run ! bounded plan --topology "$racks" -N1 --exclude "$billions"
	contains "$output" "$billions is not a node"
	run ! bounded status "$billions"
	contains "$output" "is not a list of racks"
}
