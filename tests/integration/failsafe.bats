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

@test "kill -9 of srackd: every node falls back to a cap that is safe with all GPUs busy" {
	overloaded
	lab crash srackd
	lab load "$RACK" 1200
	eventually share_a_cap "$RACK" 780 825
	within "$RACK" "$PANEL_W"
	grep -q 'no word from srackd' "$LAB_DIR/log/n0009.log"
	lab load 'n[0017-0018]' 0
	lab start srackd
	eventually is_dimmed
	happened power_fault "fell back"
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
	export CRASHED=n0002
	lab crash n0002
	eventually happened power_fault "n0002: no power readings"
	share_a_cap n0002 480 620
	within "$RACK" "$PANEL_W"
	lab load "$LOW" 0
	lab start n0002
	scancel "$low"
	eventually limits_are n0002 1000
	for gpu in 0 1 2 3; do echo 1200000 >"$(gpu_file n0002 $gpu.limit)"; done
}

@test "a slurmd that stops gives the site's limit back, and the others make room" {
	overloaded
	export CRASHED=n0002
	kill -TERM "$(<"$LAB_DIR/run/n0002.pid")"
	eventually limits_are n0002 1200
	eventually within "$RACK" "$PANEL_W"
}

@test "a reconfigure neither lifts a cap nor takes it for the site's limit" {
	overloaded
	before=$(grep -c 'connected to srackd' "$LAB_DIR/log/n0002.log")
	reconnected() { (($(grep -c 'connected to srackd' "$LAB_DIR/log/n0002.log") > before)); }
	reconfigure
	eventually reconnected
	eventually is_dimmed
	output_lacks someone events power_fault
}

@test "a frozen node is budgeted at its last cap when the others' demand rises" {
	set_policy "$PANEL" DeadAfter=600
	two_jobs
	freeze n0002
	eventually happened power_fault "n0002: no power readings"
	lab load "$LOW,$HIGH" 1200
	eventually within "$RACK" "$PANEL_W"
	limits_are n0002 1200
	contains "$(srack power)" "nodes without readings: 1"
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

@test "a load that belongs to no job is dimmed first" {
	job=$(started -N8 -w "$HIGH")
	eventually listed "$job"
	lab load "$LOW,$HIGH" 1200
	eventually is_dimmed
	power_has '.gpus[0].state == "capped-without-job"'
}
