#!/usr/bin/env bash
# placement.sh [STEPS [SEED]]: random submissions, cancellations, faults and repairs on three racks.
# It writes down what it did and what Slurm then showed; judge.awk has the verdict.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/soak/soak.sh
. "$here/soak.sh"

readonly MOST_JOBS=14 MOST_DOWN=5 NODES=54
steps=${1:-1000} jobs=() down=()
RANDOM=${2:-1}

note() {
	echo "$*" >>"$LAB_DIR/trace"
}

snapshot() {
	squeue -h -t all -O 'JobID:|,State:|,Reason:|,PriorityLong:|,RestartCnt:|,NodeList:|' |
		sed 's/^/job|/' >>"$LAB_DIR/trace"
	note end
}

# Sets $request, the words that the judge reads, and $options.
choose_request() {
	local size segments=(1 2 4 8 12 16 16 18) segment node
	size=$((RANDOM % 4 ? 1 + RANDOM % 16 : 1 + RANDOM % NODES))
	printf -v node n%04d $((1 + RANDOM % NODES))
	segment=${segments[RANDOM % ${#segments[@]}]}
	options=(--gpus-per-node=4)
	case $((RANDOM % 12)) in
	0 | 1) request="nodes $size" options+=("-N$size") ;;
	2 | 3 | 4)
		size=$((RANDOM % 8 ? segment * (1 + RANDOM % 4) : size))
		request="segments $size $segment" options+=("-N$size" "--segment=$segment")
		;;
	5) request="nodes $size" options=("--gpus=$((size * 4 - RANDOM % 4))" --exclusive) ;;
	6) request="nodes $size" options+=("-n$((size * 16))") ;;
	7) request="nodes $size" options+=("-N$size" -w "$node") ;;
	8) request="nodes $size" options+=("-N$size" -x "$node") ;;
	9) request="range $size" options+=("-N$size-$((size + RANDOM % 20))") ;;
	10) request="nodes $size" options=("-N$size" "--gpus-per-node=$((1 + RANDOM % 2))") ;;
	11) request="tails $size" options+=("-N$size" -p tails) ;;
	esac
}

submit() {
	local request options job
	choose_request
	if job=$(sbatch --parsable -o /dev/null -t $((10 + RANDOM % 100)) "${options[@]}" \
		--wrap 'exec sleep 6000' 2>/dev/null); then
		jobs+=("$job")
	fi
	note "submit ${job:-refused} $request # ${options[*]}"
}

cancel() {
	local i=$((RANDOM % ${#jobs[@]}))
	note "cancel ${jobs[i]}"
	scancel "${jobs[i]}"
	jobs=("${jobs[@]:0:i}" "${jobs[@]:i+1}")
}

fault() {
	local node
	printf -v node n%04d $((1 + RANDOM % NODES))
	[[ ${down[*]} != *$node* ]] || return 0
	note "fault $node"
	down+=("$node")
	((RANDOM % 2)) || "$lab" fault silent "$node"
	set_down "$node"
}

repair() {
	note "repair ${down[0]}"
	"$lab" repair "${down[0]}"
	down=("${down[@]:1}")
}

step() {
	local roll=$((RANDOM % 100))
	if ((roll < 12 && ${#down[@]} < MOST_DOWN)); then
		fault
	elif ((roll < 22 && ${#down[@]})); then
		repair
	elif ((${#jobs[@]} >= MOST_JOBS || (roll < 50 && ${#jobs[@]}))); then
		cancel
	else
		submit
	fi
}

# On the healthy cluster, every job that is left gets its turn.
drain_queue() {
	local job
	snapshot
	for job in $(squeue -h -t running -o %A); do
		note "cancel $job"
		scancel "$job"
	done
	for job in $(squeue -h -t pending -O JobID,Reason | awk '$2 == "BeginTime" { print $1 }'); do
		scontrol update "job=$job" starttime=now || true
	done
	prints_nothing squeue -h 2>/dev/null
}

start_soak --racks 3 --slurm-conf 'PartitionName=tails Nodes=n[0011-0018,0029-0036]'
while (($(grep -cE '^(submit|cancel|fault|repair)' "$LAB_DIR/trace" 2>/dev/null || true) + 0 < steps)); do
	step
	sleep "0.$((RANDOM % 3))"
	snapshot
done
while ((${#down[@]})); do
	repair
done
wait_until 300 drain_queue || die "these jobs never started:"$'\n'"$(squeue)"
echo "failovers: $(grep -c 'nvl72: failover .* took' "$LAB_DIR/log/slurmctld.log")"
awk -f "$here/judge.awk" "$LAB_DIR/trace"
