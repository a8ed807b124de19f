#!/usr/bin/env bats
# topology.yaml, and nodes that come, go and move; each test has its own cluster.

load helpers

teardown() {
	show_cluster
	stop_lab
}

# racks_yaml DEFAULT: three racks, also as a tree and as a flat topology.
racks_yaml() {
	test_file topology.yaml \
		"- topology: switches" "  tree:" "    switches:" "      - {switch: top, children: 's[1-2]'}" \
		"      - switch: s1" "        nodes: n[01-27]" "      - switch: s2" "        nodes: n[28-54]" \
		"- topology: plain" "  flat: true" \
		"- topology: racks" "  block:" "    block_sizes: [18]" "    blocks:" \
		"      - block: r1" "        nodes: n[01-18]" "      - block: r2" "        nodes: n[19-36]" \
		"      - block: r3" "        nodes: n[37-54]" >/dev/null
	sed -i "/topology: $1/a\\  cluster_default: true" "$BATS_TEST_TMPDIR/topology.yaml"
	echo "$BATS_TEST_TMPDIR/topology.yaml"
}

# start_yaml_lab DEFAULT [UP OPTION...]: with a partition for each topology.
start_yaml_lab() {
	require_slurm 25.05
	export RACK_TOPOLOGY=racks
	start_lab --topology "$(racks_yaml "$1")" --slurm-conf 'PartitionName=train Nodes=ALL Default=YES Topology=racks' \
		--slurm-conf 'PartitionName=tree Nodes=ALL Topology=switches' \
		--slurm-conf 'PartitionName=flat Nodes=ALL Topology=plain' "${@:2}"
}

@test "with a tree as the default, jobs of all three topologies leave the spares, and fail over" {
	start_yaml_lab switches
	run -0 srack check
	contains "$(scontrol show topology)" SwitchName=top
	same "$(racks_now)" "r1:18/2 r2:18/2 r3:18/2"
	sbatch -W -N32 --segment=16 -o "$LAB_DIR/places" --wrap 'srun printenv NVL72_RACK'
	same "$(sort "$LAB_DIR/places" | uniq -c | xargs)" "16 r1 16 r2"

	started -N10 --segment=10
	started -p flat -N20
	training 18 -p tree
	same "$(usage)" "r1:16 r2:16 r3:16"
	for partition in train tree flat; do
		keeps_waiting "$(occupy -p $partition -N1)"
	done
	set_down "$(job_nodes "$job" | tail -n 1)"
	runs_again "$job" 1
	same "$(usage)" "r1:16 r2:16 r3:16"
}

@test "srack check says that topology.yaml needs PluginDir" {
	start_yaml_lab racks --controller-only
	sed -E 's|^PluginDir=[^:]*:|PluginDir=|' "$SLURM_CONF" >"$LAB_DIR/etc/edited.conf"
	run -1 srack check "$LAB_DIR/etc/edited.conf"
	contains "$output" "PluginDir must start with $SUITE_PREFIX/lib/slurm-nvl72/yaml"
}

@test "the sample topology.yaml is valid" {
	require_slurm 25.05
	cp "$ROOT/etc/topology.yaml.example" "$BATS_TEST_TMPDIR/topology.yaml"
	start_lab --controller-only --topology "$BATS_TEST_TMPDIR/topology.yaml"
	same "$(racks_now)" "r001:18/2 r002:18/2"
}

@test "each node's own Topology= is applied again: -N36 --segment=12 is still 12+12+12" {
	start_yaml_lab racks
	scontrol update 'nodename=n[01-18]' topology=racks:r1
	scontrol update 'nodename=n[19-36]' topology=racks:r2
	scontrol update 'nodename=n[37-54]' topology=racks:r3
	same "$(spread "$(started -N36 --segment=12)")" "r1:12 r2:12 r3:12"
}

@test "a node moves to another rack: roles follow" {
	start_yaml_lab racks
	training 16 -w n01
	scontrol update nodename=n18 topology=racks:r2
	same "$(racks_now)" "r1:17/1 r2:19/3 r3:18/2"
	scontrol update nodename=n54 topology=racks:r1
	scontrol update nodename=n17 topology=racks:r3
	same "$(racks_now)" "r1:17/1 r2:19/3 r3:18/2"
	if slurm_at_least 25.11; then
		slurm_refuses scontrol update nodename=n17 topology=racks:nowhere
		same "$(racks_now)" "r1:17/1 r2:19/3 r3:18/2"
	else
		# Slurm 25.05 accepts an unknown block, and takes the node out of its own.
		scontrol update nodename=n17 topology=racks:nowhere
		same "$(racks_now)" "r1:17/1 r2:19/3 r3:17/1"
	fi
	set_down n03
	runs_again "$job" 1
	same "$(run_field "$job" 1 4)" n03=n54
	sbatch -W -w n18 -o "$LAB_DIR/place" --wrap 'printenv NVL72_RACK'
	same "$(<"$LAB_DIR/place")" r2

	# Slurm forgets such moves of nodes that are not dynamic.
	reconfigure
	same "$(srack --json | jq -r '.racks[] | .name as $rack | .nodes[] | $rack')" "$(seq -f n%02g 54 | racks_of_nodes | sort)"
}

@test "a cloud node that is powered down and up keeps its rack" {
	in_state() { [[ $(scontrol show node n0003) == *"$1"* ]]; }
	start_lab --racks 1 --slurm-conf SuspendProgram=/bin/true --slurm-conf ResumeProgram=/bin/true \
		--slurm-conf SuspendTime=60000 --slurm-conf SuspendTimeout=1 --slurm-conf ResumeTimeout=600 \
		--slurm-conf SlurmctldParameters=power_save_interval=1,power_save_min_interval=1
	sed -i '/^NodeName=n0003 /s/$/ State=CLOUD/' "$SLURM_CONF"
	reconfigure
	lab crash n0003
	scontrol update nodename=n0003 state=power_down_force
	eventually in_state POWERED_DOWN
	same "$(racks_now)" r001:18/2
	scontrol update nodename=n0003 state=power_up
	eventually in_state POWERING_UP
	# shellcheck source=tests/lab/daemons.sh
	. "$ROOT/tests/lab/daemons.sh"
	locate_slurm
	keep booted "$SLURM_PREFIX/sbin/slurmd" -D -b -N n0003
	same "$(spread "$(started -N16 -w n0003)")" r001:16
	same "$(racks_now)" r001:18/2
}

@test "blocks without nodes become racks as dynamic nodes join, and shrink as they go" {
	require_slurm 25.05
	start_lab --controller-only --srackd --slurm-conf MaxNodeCount=100 --topology "$(test_file topology.yaml \
		'- topology: racks' '  block:' '    block_sizes: [18]' '    blocks: [{block: r1}, {block: r2}]')"
	prints_nothing racks_now
	run -0 srack check
	run -1 srack plan -N1
	contains "$output" "no rack has nodes yet"
	run -1 srack simulate --gpus=64 --topology "$LAB_DIR/etc/topology.yaml"
	contains "$output" "topology.yaml: no block has nodes yet"
	eventually srack power
	for rack in 'd[01-18] r1' 'd[19-35] r2'; do
		scontrol create "nodename=${rack% *}" "topology=racks:${rack#* }" state=cloud cpus=4 nodeaddr=127.0.0.1
	done
	same "$(racks_now)" "r1:18/2 r2:17/1"
	srackd_has_both() { [[ $(srack power --json | jq -r '[.devices[].name] | join(" ")') == "r1 r2" ]]; }
	eventually srackd_has_both
	job=$(allocated -N32 --segment=16 --gpus=0)
	same "$(spread "$job")" "r1:16 r2:16"
	keeps_waiting "$(occupy --gpus=0 --exclusive -x n0001)"
	scontrol delete nodename=d18
	same "$(racks_now)" "r1:17/1 r2:17/1"
}

@test "each segment gets an IMEX channel of its own" {
	require_slurm 25.11
	start_lab --racks 2 --slurm-conf SwitchType=switch/nvidia_imex --slurm-conf DebugFlags=Switch \
		--slurm-conf SlurmctldDebug=verbose
	job=$(started -N24 --segment=8 --network=unique-channel-per-segment)
	same "$(controller_log | grep -c "using channel id . for JobId=$job")" 3
	same "$(controller_log | grep -oP "allocated to nodes '\K[^']+" | tail -n 3 | xargs)" "n[0001-0008] n[0009-0016] n[0019-0026]"
}

# outcome FILE: the number of racks that slurmctld makes of it, or why it stops.
outcome() {
	new_lab_dir
	if lab up --controller-only --topology "$SHARED_DATA/topology/$1" "${@:2}" 2>"$BATS_TEST_TMPDIR/said"; then
		eval "$(lab env)"
		srack --json | jq '.racks | length'
	else
		cat "$BATS_TEST_TMPDIR/said"
	fi
	stop_lab
}

@test "every public topology file works unchanged, or is refused with its cause" {
	require_shared_data
	locate_slurm
	same "$(outcome azure-interleaved.conf)" 4
	same "$(outcome topograph-slinky-dra.conf)" 12
	same "$(outcome topograph-fake-nodes.conf)" 3
	contains "$(outcome azure-all-commented.conf)" "topology.conf:17: no racks"
	contains "$(outcome meta-gcm-show-topo.txt)" "topology.conf:1: unknown key"
	if slurm_at_least 25.05; then
		same "$(outcome topograph-empty-blocks.conf)" 12
		same "$(outcome topograph-skeleton.yaml)" 0
		same "$(outcome slinky-multi.yaml)" 2
	else
		contains "$(outcome topograph-empty-blocks.conf)" "empty blocks only from 25.05"
		contains "$(outcome slinky-multi.yaml)" "topology.yaml only from 25.05"
	fi
}
