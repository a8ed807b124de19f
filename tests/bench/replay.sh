#!/usr/bin/env bash
# Real job traces through real slurmctld: our 16 of 18 nodes against topology/block with 16 a rack.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
lab=$here/../../lab
# shellcheck source=tests/lab/base.sh
. "$here/../lab/base.sh"

readonly LARGE_NODES=64

# replay NAME TRACE UP-OPTION...
replay() {
	export LAB_DIR=$work/$1
	"$lab" up --controller-only --slurm-conf MinJobAge=2 --slurm-conf MaxJobCount=200000 \
		--slurm-conf Epilog= "${@:3}" 2>/dev/null
	eval "$("$lab" env)"
	"$BUILD_DIR/objects/tests/bench/replay" "$2" $LARGE_NODES >"$work/$1.result"
	"$lab" down
}

clean_up() {
	LAB_DIR=$work/block "$lab" down
	LAB_DIR=$work/ours "$lab" down
	rm -rf "$work"
}

[[ $# == 2 && -r $1 && $2 =~ ^[1-9][0-9]{0,2}$ ]] || die "usage: ./lab bench replay TRACE.csv RACKS"
work=$(mktemp -d)
export LAB_BUILT=1
trap clean_up EXIT
for ((rack = 0; rack < $2; rack++)); do
	printf 'BlockName=r%03d Nodes=n[%04d-%04d]\n' $((rack + 1)) $((rack * 16 + 1)) $((rack * 16 + 16))
done >"$work/topology.conf"
echo BlockSizes=16 >>"$work/topology.conf"
replay block "$1" --stock --topology "$work/topology.conf" &
replay ours "$1" --racks "$2"
wait $!
paste "$work"/{block,ours}.result | awk '{
	printf "mean wait in hours     block    ours\n"
	printf "%3d multi-rack jobs  %7.2f %7.2f\ntraced jobs          %7.2f %7.2f\n", $1, $2, $5, $3, $6 }'
