#!/usr/bin/env bash
# The CPU time of eval_nodes inside real slurmctld: topology/block and ours, in one run.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
lab=$here/../../lab
# shellcheck source=tests/lab/base.sh
. "$here/../lab/base.sh"

readonly SHAPES=('-N1' '-N16' '-N16 --segment=16' '-N64 --segment=4' '-N512' '-N512 --segment=16'
	'-N4096 --segment=16' '-N8192' '-N8192 --segment=16' '-N32768' '-N32768 --segment=16')
readonly ROUNDS=9 ENOUGH_S=5
sizes=(52 523 3640) plugins=(block nvl72)

usage() {
	cat <<END
Usage: ./lab bench placement [--racks N] [--ours]

  --racks N   one size of cluster (default: ${sizes[*]}); topology/block needs 10 minutes for the last
  --ours      leave topology/block out
END
}

# start_controller PLUGIN RACKS. No job waits while we measure, so only our requests are timed.
start_controller() {
	local options=()
	[[ $1 != block ]] || options=(--stock)
	STOPWATCH_PLUGINS="topology_$1.so prep_nvl72_failover.so" "$lab" up --controller-only --racks "$2" "${options[@]}" \
		--slurm-conf MessageTimeout=900 --slurm-conf SchedulerType=sched/builtin \
		--slurm-conf SchedulerParameters=interval=86400,sched_interval=1 2>/dev/null
	eval "$("$lab" env)"
}

none_waits() {
	[[ -z $(squeue -h -t pending) ]]
}

use_topology() {
	sed -i "s|^TopologyPlugin=.*|TopologyPlugin=topology/$1|" "$SLURM_CONF"
	scontrol reconfigure
}

# fragment PLUGIN: 2% of the nodes go down, and a part of three racks in ten comes into use. So that
# it is the same for both, one job takes those nodes under Slurm's flat plugin.
fragment() {
	awk -v file="$work/down" 'BEGIN { srand(1) }
		NR % 18 == 1 { left = rand() < 0.3 ? 1 + int(rand() * 12) : 0 }
		rand() < 0.02 { print >file; next }
		left-- > 0' "$LAB_DIR/etc/nodes" >"$work/busy"
	if slurm_at_least 25.05; then use_topology flat; else use_topology default; fi
	scontrol update "nodename=$(paste -sd, "$work/down")" state=down reason=bench
	sbatch -Q --time=600 --gpus-per-node=4 -o /dev/null --nodefile="$work/busy" --wrap true
	POLL=1 wait_until 120 none_waits || die "the job that fragments the cluster did not start"
	use_topology "$1"
	[[ $(squeue -h -o %D) == $(wc -l <"$work/busy") ]] || die "the job that fragments the cluster has ended"
}

# measure SHAPE: prints the median ms of the longest eval_nodes of a request, and of the request.
measure() {
	local round began stop=$((SECONDS + ENOUGH_S))
	for ((round = 0; round < ROUNDS && (round == 0 || SECONDS < stop); round++)); do
		: >"$STOPWATCH_FILE"
		began=$EPOCHREALTIME
		# shellcheck disable=SC2086 # several options
		sbatch --test-only --time=60 --gpus-per-node=4 $1 --wrap true 2>/dev/null || { echo refused && break; }
		awk -v began="$began" -v now="$EPOCHREALTIME" '$3 > most { most = $3 } END { print most + 0, 1000 * (now - began) }' "$STOPWATCH_FILE"
	done | sort -g | awk '{ line[NR] = $0 } END { print line[int((NR + 1) / 2)] }'
}

# The hook's ms for a failover of 8,192 nodes: it plans the new allocation, and holds it.
measure_failover() {
	local job
	job=$(sbatch --parsable -N8192 --segment=16 --gpus-per-node=4 --time=600 -o /dev/null --wrap true)
	wait_until 120 grep -q "Allocate JobId=$job " "$LAB_DIR/log/slurmctld.log" || die "the job did not start"
	: >"$STOPWATCH_FILE"
	scontrol update "nodename=$(scontrol show hostnames "$(squeue -h -j "$job" -o %N)" | sed -n 100p)" state=down reason=bench
	srack status --json | jq -e '.holds[0].failed != ""' >/dev/null || die "the job is not failing over"
	awk -v racks="$1" '$1 == "hook" { printf "%d racks: the failover of 8,192 nodes is planned and held in %.1f ms\n", racks, $3 }' "$STOPWATCH_FILE"
}

# run PLUGIN RACKS
run() {
	local state shape nodes most=$(($2 * 16))
	say "topology/$1, $2 racks"
	start_controller "$1" "$2"
	awk -v name="topology/$1" -v racks="$2" '/VmRSS/ { printf "%d racks: slurmctld starts with %.1f MB under %s\n", racks, $2 / 1024, name }' \
		"/proc/$(head -n 1 "$LAB_DIR/run/slurmctld.pid")/status" >>"$work/notes"
	for state in idle fragmented; do
		if [[ $state == fragmented ]]; then
			fragment "$1"
			most=$(($2 * 10))
		fi
		for shape in "${SHAPES[@]}"; do
			nodes=${shape%% *}
			((${nodes#-N} > most)) || echo "$2|$state|$shape|$(measure "$shape")" >>"$work/$1"
		done
	done
	"$lab" down
	[[ $1 == nvl72 ]] && (($2 >= 512)) || return 0
	start_controller "$1" "$2"
	measure_failover "$2" >>"$work/notes"
	"$lab" down
}

report() {
	[[ -e $work/block ]] || sed 's/[^|]*$/-/' "$work/nvl72" >"$work/block"
	echo "                                           eval_nodes, CPU ms        sbatch --test-only, ms"
	echo "racks cluster     job                       block    ours   ratio       block    ours"
	paste -d'|' "$work/block" "$work/nvl72" | awk -F'|' '{
		split($4, block, " ")
		split($8, ours, " ")
		printf "%5d %-11s %-21s %9s %7s %7s %11.0f %7.0f\n", $1, $2, $3, block[1] + 0 ? sprintf("%.2f", block[1]) : block[1],
			ours[1] + 0 ? sprintf("%.2f", ours[1]) : ours[1], block[1] * ours[1] ? sprintf("%.1f", block[1] / ours[1]) : "-", block[2], ours[2] }'
	cat "$work/notes"
}

clean_up() {
	"$lab" down
	rm -rf "$work"
}

while (($#)); do
	case $1 in
	--racks) sizes=("${2:-}") && shift ;;
	--ours) plugins=(nvl72) ;;
	--help) usage && exit ;;
	*) usage >&2 && exit 2 ;;
	esac
	shift || true
done
work=$(mktemp -d)
export LAB_BUILT=1 LAB_DIR=$work/lab STOPWATCH_FILE=$work/times
export LAB_CONTROLLER_PRELOAD=$BUILD_DIR/objects/tests/bench/.libs/stopwatch.so
trap clean_up EXIT
for racks in "${sizes[@]}"; do
	for plugin in "${plugins[@]}"; do
		run "$plugin" "$racks"
	done
done
report
