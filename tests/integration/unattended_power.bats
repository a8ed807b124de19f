#!/usr/bin/env bats
# Caps where Slurm is not looking: on drained nodes, and while no slurmd has the plugin.

load helpers
load watching
load powered

RACK='n[0001-0006]' JOB_NODES='n[0001-0004]' PANEL_W=25000
# shellcheck disable=SC2034 # for powered.bash
PANEL="PowerName=panel Limit=$PANEL_W Racks=r001"

setup_file() {
	echo "BlockName=r001 Nodes=$RACK" >"$BATS_FILE_TMPDIR/topology.conf"
	export NVL72_DRIVER=$BATS_FILE_TMPDIR/driver
	mkdir "$NVL72_DRIVER"
	start_powered_lab --topology "$BATS_FILE_TMPDIR/topology.conf" --conf SliceNodes=4
}

setup() {
	mark_journal
}

teardown() {
	mkdir -p "$NVL72_DRIVER"
	reset_power
}

teardown_file() {
	stop_lab
}

has_let_go() {
	prints_nothing nvml_process "$1"
}

# openings NODE: how often NVML has been started there.
openings() {
	wc -l <"$(gpu_file "$1" openings)"
}

# watchers NODE: the process ids of its nvl72_cap_watcher.
watchers() {
	pgrep -f "nvl72_cap_watcher $LAB_DIR/spool/$1/" || (($? == 1))
}

stop_slurmd() {
	local pid
	pid=$(head -n 1 "$LAB_DIR/run/$1.pid")
	kill -TERM "$pid"
	eventually test ! -e "/proc/$pid"
}

# Sets $job to one with a step on each of $JOB_NODES.
dimmed_job() {
	job=$(sbatch --parsable -N4 -w "$JOB_NODES" --gpus-per-node=4 -o /dev/null --wrap 'srun sleep 600')
	eventually listed "$job"
	lab load "$JOB_NODES" 1200
	eventually share_a_cap "$JOB_NODES" 700 770
}

# highest_limit NODE LINE: in watts, among those that its GPU 0 was given from that line of its history on.
highest_limit() {
	tail -n "+$2" "$(gpu_file "$1" 0.history)" | sort -n | awk 'END { print $1 / 1000 }'
}

@test "a burn-in on drained nodes is counted and capped, and idle ones let go of NVML" {
	scontrol update nodename="$RACK" state=drain reason=burn-in
	eventually has_let_go n0001
	lab load "$RACK" 1200
	eventually within "$RACK" $PANEL_W
	eventually happened power_dim "panel carries"
	eventually power_has '.devices[0].load_w > 24000 and (.gpus | any(.state == "capped-without-job"))'
	lab load "$RACK" 0
	eventually limits_are "$RACK" 1200
	eventually has_let_go n0001

	# Starting NVML would load the driver again.
	rmdir "$NVL72_DRIVER"
	eventually grep -q 'driver is unloaded' "$LAB_DIR/log/n0001.log"
	before=$(openings n0001)
	opened_again() { (($(openings n0001) > before)); }
	run -1 wait_until 4 opened_again
	mkdir "$NVL72_DRIVER"
	eventually opened_again
	scontrol update nodename="$RACK" state=resume
}

@test "a restart of slurmd leaves a dimmed job's cap, and gives a node without a job its limit back" {
	dimmed_job
	lab load n0005 1200
	eventually share_a_cap n0005 200 770
	line=$(wc -l <"$(gpu_file n0002 0.history)")
	export CRASHED='n0002 n0005'
	stop_slurmd n0002
	stop_slurmd n0005
	share_a_cap n0002 200 770
	limits_are n0005 1200
	eventually happened power_fault "no power readings"
	eventually within "$RACK" $PANEL_W
	lab start n0002
	lab start n0005
	srack power --limit=21kW --for=2m panel
	eventually within "$RACK" 21000
	eventually power_has '.devices[0].unread_nodes == 0'
	srack power --restore panel
	(($(highest_limit n0002 "$line") <= 770))
	is RUNNING "$job"
	scancel "$job"
	lab load "$RACK" 0
	eventually limits_are n0002 1200
}

@test "once the plugin is removed, a cap lasts as long as its job, and nothing is left running" {
	dimmed_job
	lab load n0005 1200
	eventually share_a_cap n0005 200 770
	sed -i 's/,nvl72_power//' "$LAB_DIR/etc/slurm.conf"
	reconfigure
	eventually happened power_fault "no power readings"
	lab load "$RACK" 0
	eventually limits_are n0005 1200
	share_a_cap n0002 200 770
	[[ -n $(watchers n0002) ]]
	scancel "$job"
	eventually limits_are "$RACK" 1200
	eventually prints_nothing watchers n0002
}
