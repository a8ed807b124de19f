# shellcheck shell=bash
# Clusters of small racks, which start quickly: 6 nodes each, of which 2 are spares.

# small_topology RACKS: prints the path of a topology.conf.
small_topology() {
	local rack topology
	topology=$(mktemp "$BATS_FILE_TMPDIR/topology.XXXXXX")
	for ((rack = 0; rack < $1; rack++)); do
		printf 'BlockName=r%d Nodes=n[%02d-%02d]\n' $((rack + 1)) $((rack * 6 + 1)) $((rack * 6 + 6))
	done >"$topology"
	echo BlockSizes=1 >>"$topology"
	echo "$topology"
}

# start_small_lab RACKS [UP OPTION...]
start_small_lab() {
	start_lab --topology "$(small_topology "$1")" --conf SliceNodes=4 "${@:2}"
}

# The tasks of this run are all alive, and the job has had no later run.
lives_on_as_run() {
	same "$(job_field "$1" State) $(latest_run "$1")" "RUNNING $2"
	cut -d' ' -f5 "$(tasks_file "$1" "$2")" | xargs kill -0
}
