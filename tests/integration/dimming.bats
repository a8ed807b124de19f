#!/usr/bin/env bats
# Dimming, through the real plugin and srackd: who is cut, by how much, and what is shown.

load helpers
load watching
load powered

setup_file() {
	start_powered_lab --racks 2
}

setup() {
	mark_journal
}

teardown() {
	lab load 'n[0019-0036]' 0
	reset_power
}

teardown_file() {
	stop_lab
}

@test "at 120% the lower priority dims, both jobs run on, and caps return when the demand falls" {
	started -N4 -w 'n[0019-0022]'
	lab load 'n[0019-0022]' 1200
	overloaded
	limits_are 'n[0017-0036]' 1200
	output=$(srack power)
	[[ $output =~ panel.*93.6\ kW.*#####.*dimming && $output =~ $low\ +train\ +32\ .*dimmed\ by\ panel ]] || fail "$output"
	power_has "[.jobs[].job_id] == [$low]"
	lab load "$LOW,$HIGH" 700
	PATIENCE=150 eventually limits_are "$RACK" 1200
	running_count 3
	[[ $(events power_dim | jq -r .text) =~ ^panel\ carries\ [0-9.]+\ kW\ of\ 93.6\ kW\;\ dimming\ its\ jobs$ ]]
	scancel "$low" "$high"
	eventually happened run_end "\"job_id\":$low"
	eventually happened run_end "\"job_id\":$high"
	json_has "map(select(.job_id == $low)) | (map(.dimmed_ms) | add) > 10000 and (map(.gpu_energy_j) | add) > 32 * 480 * 10" \
		jq -s . <(events energy)
	json_has '.dimmed_s == 0 and .energy_kwh > .gpu_energy_kwh and .gpu_energy_kwh > 0' srack goodput --json "$high"
}

@test "a lowered limit reaches the floor, then the next tier, then an alarm, and survives a restart" {
	overloaded
	run -2 srack power --limit=400,5kW --for=1h panel
	contains "$output" comma
	run -1 srack power --limit=1MW --for=1h panel
	contains "$output" "can only be lowered"
	srack power --limit='80 kW' --for=1h panel
	eventually share_a_cap "$HIGH" 850 910
	limits_are "$LOW" 480
	lab crash srackd
	lab start srackd
	eventually power_has '.devices[0] | .limit_w == 80000 and .configured_limit_w == 93600'
	srack power --limit=40kW --for=1h r001
	eventually limits_are "$LOW,$HIGH" 200
	happened power_alarm r001
	contains "$(srack jobs 2>&1)" ALARM
	running_count 2
	srack power --restore r001
	srack power --limit=80kW --for=2s panel
	eventually happened power_limit "has run out"
	eventually happened power_alarm_over
	power_has '.devices[0].limit_w == 93600'
}

@test "a user may look, and change nothing" {
	((EUID == 0)) || skip "only root can become another user"
	setpriv --reuid=nobody --regid=nogroup --clear-groups srack power
	run -1 setpriv --reuid=nobody --regid=nogroup --clear-groups srack power --limit=50kW --for=1h panel
	contains "$output" "permission denied"
}

@test "a large job ramps up at the configured rate, and again after a failover" {
	set_policy PowerRamp=3.2kW/s
	lab load "$RACK" 0
	training 8 -x 'n[0019-0036]'
	same "$(nodes_of "$job")" "$LOW"
	eventually share_a_cap "$LOW" 200 400
	eventually power_has '.jobs[0].state == "ramping"'
	lab load "$LOW" 1200
	eventually share_a_cap "$LOW" 500 1100
	eventually limits_are "$LOW" 1200
	lab fault xid n0003 79
	runs_again "$job" 1
	eventually share_a_cap "$(nodes_of "$job")" 200 1100
}

@test "a cabinet, a fixed load and a rack's own limit each count" {
	set_policy 'RackName=r001 Limit=0.2 MW' "PowerName=left Limit=50kW Fixed=5kW Nodes=n[0001-0009]"
	two_jobs
	lab load "$LOW" 1200
	eventually share_a_cap "$LOW" 800 851
	power_has '.devices[0:2] | map([.name, .parent, .limit_w]) == [["r001", "", 200000], ["left", "r001", 50000]]'
	limits_are 'n[0010-0016]' 1200
}

@test "a configuration with a cycle is refused, and the limits stay" {
	printf '%s\n' 'PowerName=a Limit=1MW Children=b' 'PowerName=b Limit=1MW Children=a' >"$LAB_DIR/etc/nvl72.conf"
	run -1 srack check
	contains "$output" "nvl72.conf:2: the power tree has a cycle"
	kill -HUP "$(<"$LAB_DIR/run/srackd.pid")"
	eventually grep -q 'has a cycle.*stay as they were' "$LAB_DIR/log/srackd.out"
	power_has '.devices[0].limit_w == 93600'
}
