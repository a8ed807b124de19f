#!/usr/bin/env bash
# What the suite costs a batch host that runs a job: its slurmd, slurmstepd and nvl72_nvml, against stock Slurm's.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
lab=$here/../../lab
# shellcheck source=tests/lab/base.sh
. "$here/../lab/base.sh"
# shellcheck source=tests/jobs/jobs.sh
. "$here/../jobs/jobs.sh"

readonly WATCH_S=60

# measure NAME UP-OPTION SBATCH-OPTION: prints the share of a core in percent, and the resident MB.
measure() {
	local job pids before pid
	export LAB_DIR=$work/$1
	"$lab" up --racks 1 "$2" 2>/dev/null
	eval "$("$lab" env)"
	job=$(train -N1 -w n0001 -D "$LAB_DIR" "$3")
	wait_until 120 tasks_started "$job" 0 1 || die "the job did not start"
	mapfile -t pids < <(ps -o pid= --ppid "$(<"$LAB_DIR/keepers/n0001")" | tr -d ' ')
	mapfile -t -O ${#pids[@]} pids < <(pgrep -P "$(head -n 1 "$LAB_DIR/run/n0001.pid")" -x nvl72_nvml)
	before=$(cpu_ns "${pids[@]}")
	sleep $WATCH_S
	for pid in "${pids[@]}"; do grep VmRSS "/proc/$pid/status"; done |
		awk -v ns=$(($(cpu_ns "${pids[@]}") - before)) -v s=$WATCH_S '{ kb += $2 } END { print ns / s / 1e7, kb / 1024, NR }'
}

clean_up() {
	LAB_DIR=$work/stock "$lab" down
	LAB_DIR=$work/suite "$lab" down
	rm -rf "$work"
}

(($# == 0)) || die "usage: ./lab bench overhead"
export LAB_BUILT=1
work=$(mktemp -d)
chmod 755 "$work"
trap clean_up EXIT
measure stock --stock --comment= >"$work/stock.result" &
measure suite --conf=DeadAfter=10 --checkpoint-signal=USR1 >"$work/suite.result" &
wait
paste "$work"/{stock,suite}.result | awk '{
	printf "%d processes of one node    stock   suite   added   ratio\n", $6
	printf "%% of one core            %7.2f %7.2f %7.2f %7.1f\n", $1, $4, $4 - $1, $4 / $1
	printf "resident MB              %7.1f %7.1f %7.1f %7.1f\n", $2, $5, $5 - $2, $5 / $2
}'
