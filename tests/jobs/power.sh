# shellcheck shell=bash
# Reading a lab cluster's power from its stand-in GPUs. The caller has the lab's exports.

POWER_LAB=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)/lab

# What a GB200 node is taken to draw beside its GPUs, without sensors.
NODE_REST_W=1900

# One rack with two jobs of 8 nodes at 1200 W draws 120% of this.
# shellcheck disable=SC2034 # for the callers
PANEL_W=93600

# limits NODES: the different limits of their GPUs, in order.
limits() {
	"$POWER_LAB" gpus "$1" | awk '{ print $3 }' | sort -nu | xargs
}

# limits_are NODES TEXT
limits_are() {
	[[ $(limits "$1") == "$2" ]]
}

# share_a_cap NODES LEAST MOST
share_a_cap() {
	local cap
	cap=$(limits "$1")
	[[ $cap != *' '* ]] && ((cap >= $2 && cap <= $3))
}

# true_load NODES
true_load() {
	local -
	set -o pipefail
	"$POWER_LAB" gpus "$1" | awk -v rest=$NODE_REST_W '{ sum += $4 + rest / 4 } END { print sum }'
}

# within NODES WATTS
within() {
	local load
	load=$(true_load "$1") && ((load <= $2))
}
