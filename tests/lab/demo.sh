#!/usr/bin/env bash
# ./lab demo: placement, a failover and dimming, on a cluster of its own.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
lab=$here/../../lab
# shellcheck source=tests/lab/base.sh
. "$here/base.sh"
# shellcheck source=tests/jobs/jobs.sh
. "$here/../jobs/jobs.sh"
# shellcheck source=tests/jobs/power.sh
. "$here/../jobs/power.sh"

step() {
	printf '\n== %s\n' "$*"
}

show() {
	printf '\n$ %s\n' "${*/#$lab/./lab}"
	"$@"
}

dimmed() {
	share_a_cap "$nodes" 200 1199 && srack power --json | jq -e '.devices[0] | .load_w <= .limit_w' >/dev/null
}

clean_up() {
	"$lab" down
	rm -rf "$LAB_DIR"
}

LAB_DIR=$(mktemp -d "${TMPDIR:-/tmp}/nvl72-demo.XXXXXX")
export LAB_DIR LAB_BUILT=1
trap clean_up EXIT

step "Real Slurm with the plugins: three racks of 18 nodes, one of them in reserve"
"$lab" up --racks 3 --conf ReserveRacks=1 --conf 'PowerName=panel1 Limit=230kW Racks=r[001-003]' \
	2>"$LAB_DIR/up.log" || die "$(<"$LAB_DIR/up.log")"
eval "$("$lab" env)"
show srack

step "A request for whole racks is refused, with one that works"
show sbatch -N36 --segment=18 --wrap true 2>&1 || true

step "A job of 128 GPUs takes 16 nodes of each of two racks"
printf '\n$ %s\n' "sbatch -N32 --segment=16 --gpus-per-node=4 train.sh"
job=$(train -N32 --segment=16)
wait_until 120 tasks_started "$job" 0 32 || die "the job did not start"
rival=$(sbatch --parsable -N16 --gpus-per-node=4 --priority=1000000 -J rival -o /dev/null --wrap 'sleep 600')
show squeue -o '%.5i %.9j %.8T %.5D %R'
show srack

step "A GPU falls off the bus, while job $rival waits with a higher priority"
failed_at=$EPOCHREALTIME
show "$lab" fault xid n0003 79
wait_until 120 tasks_started "$job" 1 32 || die "the job did not fail over"

step "$(awk -v from="$failed_at" '$3 > last { last = $3 } END { printf "%.1f", last - from }' \
	"$(tasks_file "$job" 1)") s later, all 32 tasks run again on the same racks, with a spare in the gap"
show squeue -o '%.5i %.9j %.8T %.5D %R'
show srack
printf '\nThe job sees NVL72_FAILOVER_COUNT=%s and NVL72_REPLACED=%s.\n' \
	"$(tail -n 1 "$LAB_DIR/jobs/$job.runs" | cut -d' ' -f3)" "$(tail -n 1 "$LAB_DIR/jobs/$job.runs" | cut -d' ' -f4)"
show srack events

step "Repaired, the node passes its checks and comes back as a spare"
show "$lab" repair n0003
show srack

step "The job starts to compute, and wants 1200 W a GPU: more than its panel can carry"
nodes=$(job_field "$job" NodeList)
show "$lab" load "$nodes" 1200
wait_until 60 dimmed || die "the job was not dimmed"

step "Its GPUs share one lower cap, and it keeps running"
show srack power
show "$lab" gpus n0001
show squeue -o '%.5i %.9j %.8T %.5D %R'
