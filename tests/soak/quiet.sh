#!/usr/bin/env bash
# quiet.sh [SECONDS [SEED]]: nothing fails, so nothing may fail over, whatever else goes on.
set -euo pipefail

# shellcheck source=tests/soak/soak.sh
. "$(dirname "$0")/soak.sh"

duration=${1:-600} restarts=0 reconfigures=0 crashes=0
RANDOM=${2:-1}

# A daemon stays away for up to twice DeadAfter. A slurmd that is reconfiguring may leave a successor.
bounce() {
	local said
	wait_until 60 "$lab" crash "$1" || die "cannot kill $1"
	sleep $((RANDOM % 20))
	said=$("$lab" start "$1" 2>&1) || [[ $said == *"running already" ]] || die "$said"
}

new_soak_dir
"$lab" up --racks 2
eval "$("$lab" env)"
job=$(train -N32 --segment=16 --time=$((duration / 60 + 10)))
wait_until 120 tasks_started "$job" 0 32 || die "the job did not start"
for ((core = 0; core < $(nproc); core++)); do
	timeout "$duration" sha256sum /dev/zero &
done

for ((end = SECONDS + duration; SECONDS < end; )); do
	case $((RANDOM % 3)) in
	0) printf -v node n%04d $((1 + RANDOM % 36)) && bounce "$node" && ((++restarts)) ;;
	1) scontrol reconfigure && ((++reconfigures)) ;;
	2) bounce srackd && ((++crashes)) ;;
	esac
	sleep $((5 + RANDOM % 12))
done

echo "$duration s: $restarts slurmd restarts, $reconfigures reconfigures, $crashes srackd crashes"
[[ $(job_field "$job" State)/$(latest_run "$job") == RUNNING/0 ]] || die "the job was disturbed: $(srack events)"
[[ $(srack events --json | jq '.events | length') == 0 ]] || die "srackd acted: $(srack events)"
prints_nothing sinfo -h -R || die "nodes are out: $(sinfo -R)"
echo "no failover, no verdict and no node out"
