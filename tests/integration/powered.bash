# shellcheck shell=bash
# What the power tests share; load it after helpers and watching.

# shellcheck source=tests/jobs/power.sh
. "$ROOT/tests/jobs/power.sh"

RACK='n[0001-0018]' LOW='n[0001-0008]' HIGH='n[0009-0016]'
PANEL="PowerName=panel Limit=$PANEL_W Racks=r001"

start_powered_lab() {
	start_watched_lab --conf "$PANEL" --slurm-conf 'PartitionName=urgent Nodes=ALL PriorityTier=2 MaxTime=INFINITE' "$@"
	eventually srack power
}

# Sets $low and $high to jobs on $LOW and $HIGH; the second has the higher priority.
two_jobs() {
	low=$(started -N8 -w "$LOW")
	high=$(started -N8 -w "$HIGH" -p urgent)
	eventually listed "$low"
	eventually listed "$high"
}

listed() {
	json_has ".jobs[] | select(.job_id == $1)" srack jobs --json
}

overloaded() {
	two_jobs
	lab load "$LOW,$HIGH" 1200
	eventually is_dimmed
}

is_dimmed() {
	within "$RACK" "$PANEL_W" && share_a_cap "$LOW" 480 620 && limits_are "$HIGH" "${SITE_W:-1200}"
}

# power_has JQ-FILTER
power_has() {
	json_has "$1" srack power --json 2>/dev/null
}

gpu_file() {
	echo "$LAB_DIR/hardware/$1/gpus/$2"
}

# Reading the configuration also makes the dimmer forget its cuts, which it would lift only slowly.
reset_power() {
	local node
	show_cluster
	[[ -n ${BATS_TEST_COMPLETED:-} ]] || srack power || true
	lab load "$RACK" 0
	rm -f "$LAB_DIR"/hardware/*/gpus/*.{bmc,refuses}
	for node in slurmctld srackd ${CRASHED:-}; do
		lab start "$node" 2>/dev/null || true
	done
	BATS_TEST_COMPLETED=1 reset_lab
	set_policy "$PANEL"
	PATIENCE=120 eventually limits_are "$RACK" 1200
}
