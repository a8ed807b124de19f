#!/usr/bin/env bats
# Whatever breaks, the load ends within its limit, and someone is told.

load helpers
load watching
load powered

setup_file() {
	start_powered_lab --racks 1
}

setup() {
	mark_journal
}

teardown() {
	reset_power
}

teardown_file() {
	stop_lab
}

# record_limits NODES: notes where the history of each of their GPUs stands. They must have caps.
record_limits() {
	local node file lines
	MARKS=()
	for node in $(hostnames "$1"); do
		for file in "$(gpu_file "$node" '')"{0..3}.history; do
			lines=$(wc -l <"$file")
			MARKS+=("$lines $file")
		done
	done
	((${#MARKS[@]} > 0))
}

# In watts: the limits that those GPUs had then, and all that they were given since, however briefly.
recorded_limits() {
	local mark
	for mark in "${MARKS[@]}"; do
		awk -v first="${mark%% *}" 'NR >= first { print $1 / 1000 }' "${mark#* }" || return
	done
}

# never_above WATTS
never_above() {
	local limits highest
	limits=$(recorded_limits) || return
	highest=$(sort -n <<<"$limits" | tail -n 1)
	((0 < highest && highest <= $1)) || fail "a GPU had a limit of $highest W, above $1 W"
}

# connections NODE
connections() {
	grep -c 'connected to srackd' "$LAB_DIR/log/$1.log"
}

@test "kill -9 of srackd: every node falls back to a cap that is safe with all GPUs busy" {
	overloaded
	record_limits "$LOW"
	lab crash srackd
	lab load "$RACK" 1200
	eventually share_a_cap "$RACK" 780 825
	within "$RACK" "$PANEL_W"
	grep -q 'no word from srackd' "$LAB_DIR/log/n0009.log"
	lab load 'n[0017-0018]' 0
	lab start srackd
	eventually is_dimmed
	happened power_fault "fell back"
	never_above 825
}

@test "kill -9 of slurmctld: dimming goes on" {
	two_jobs
	# Slurm itself forgets jobs that it has not saved yet.
	reconfigure
	lab crash slurmctld
	eventually grep -q 'cannot ask slurmctld' "$LAB_DIR/log/srackd.out"
	lab load "$LOW,$HIGH" 1200
	eventually is_dimmed
	power_has ".jobs[0].job_id == $low"
}

@test "kill -9 of slurmd: its node is budgeted at its cap, and the site's 1000 W comes back, not the factory's 1200" {
	for gpu in 0 1 2 3; do echo 1000000 >"$(gpu_file n0002 $gpu.limit)"; done
	eventually happened power_fault "that is now the site's limit"
	overloaded
	record_limits n0002
	export CRASHED=n0002
	lab crash n0002
	eventually happened power_fault "n0002: no power readings"
	share_a_cap n0002 480 620
	within "$RACK" "$PANEL_W"
	lab load "$LOW" 0
	lab start n0002
	scancel "$low"
	eventually limits_are n0002 1000
	never_above 1000
	for gpu in 0 1 2 3; do echo 1200000 >"$(gpu_file n0002 $gpu.limit)"; done
}

@test "a slurmd that stops gives the site's limit back to GPUs without a job, and the others make room" {
	overloaded
	lab load n0017 1200
	eventually share_a_cap n0017 200 620
	record_limits n0017
	export CRASHED=n0017
	kill -TERM "$(head -n 1 "$LAB_DIR/run/n0017.pid")"
	eventually limits_are n0017 1200
	# The record does show a cap that is lifted.
	run -1 never_above 620
	contains "$output" "a limit of 1200 W"
	eventually within "$RACK" "$PANEL_W"
}

@test "a reconfigure neither lifts a cap nor takes it for the site's limit" {
	overloaded
	record_limits "$LOW"
	local -A before
	for node in n000{1..8}; do
		before[$node]=$(connections "$node")
	done
	reconnected() { (($(connections "$1") > before[$1])); }
	reconfigure
	for node in "${!before[@]}"; do
		eventually reconnected "$node"
	done
	eventually is_dimmed
	# Once the new slurmds have obeyed a lease, they are past taking the caps over.
	srack power --limit=80kW --for=2m panel
	eventually limits_are "$LOW" 480
	srack power --restore panel
	never_above 620
	output_lacks someone events power_fault
}

@test "a GPU that refuses its limit is reported, and the others make room" {
	: >"$(gpu_file n0002 1.refuses)"
	two_jobs
	lab load "$LOW,$HIGH" 1200
	eventually happened power_fault "n0002: GPU 1 does not take a limit"
	eventually within "$RACK" "$PANEL_W"
	power_has '.gpus[0] | .node == "n0002" and .gpu == 1 and .state == "refuses" and .enforced_w == 1200'
	prints_nothing nodes_out
}

@test "a limit raised by hand is set again, and reported" {
	overloaded
	echo 1200000 >"$(gpu_file n0005 2.limit)"
	eventually happened power_fault "to 1200 W; its cap is set again"
	eventually is_dimmed
}
