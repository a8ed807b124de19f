#!/usr/bin/env bash
# Seconds from a hang until the job runs again. The cases mostly wait, so they run side by side.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
lab=$here/../../lab
# shellcheck source=tests/lab/base.sh
. "$here/../lab/base.sh"
# shellcheck source=tests/jobs/jobs.sh
. "$here/../jobs/jobs.sh"

readonly ROUNDS=10 NODES=32 ALL='n[0001-0036]' AUTO_WORK_S=600 GIVE_UP_S=1200
export POLL=0.5

if (($#)); then
	cat <<END
Usage: ./lab bench hang

It takes a quarter of an hour. If LAB_PYTHON names a Python with PyTorch, it also stops a rank of a
real program: under the suite, and on stock Slurm with PyTorch's own timeout.
END
	[[ $1 == --help ]]
	exit
fi

# start_cluster NAME [UP OPTION...]
start_cluster() {
	export LAB_DIR=$work/$1
	"$lab" up "${@:2}" 2>/dev/null
	eval "$("$lab" env)"
	mkdir -p "$LAB_DIR/jobs"
	cd "$LAB_DIR/jobs"
}

# start_training NAME TIMEOUT: sets $job.
start_training() {
	start_cluster "$1" --racks 2
	job=$(train -N$NODES --segment=16 --time=600 --restart-on=hang --hang-timeout="$2")
	wait_until 120 tasks_started "$job" 0 $NODES || die "the job did not start"
}

# hang_once RUN WORK-SECONDS. A checkpoint keeps the job from being held after its third hang.
hang_once() {
	local started
	"$lab" load "$ALL" 900
	sleep "$2.$((RANDOM % 10))"
	SLURM_JOB_ID=$job NVL72_RUN=$1 srack checkpoint --done /saved >/dev/null
	started=$EPOCHREALTIME
	"$lab" fault hang "$ALL"
	wait_until $GIVE_UP_S tasks_started "$job" $(($1 + 1)) $NODES || die "the job did not restart"
	awk -v from="$started" '$3 > last { last = $3 } END { print last - from }' "$(tasks_file "$job" $(($1 + 1)))"
}

measure_fixed() {
	local run
	start_training fixed 30s
	for ((run = 0; run < ROUNDS; run++)); do
		hang_once $run 5
	done
	"$lab" down
}

measure_auto() {
	start_training auto auto
	hang_once 0 $AUTO_WORK_S
}

has_stepped() {
	grep -qs "^$1" "$job.steps"
}

# measure_pytorch stock|suite: until the next run has finished a step.
measure_pytorch() {
	local started cluster=() options=() script=()
	if [[ $1 == stock ]]; then
		cluster=(--stock) script=(requeue)
		export FIRST_PORT=9100
	else
		options=(--restart-on=hang --hang-timeout=30s --checkpoint-watch='*.pt')
	fi
	start_cluster "$1" --topology "$work/topology.conf" "${cluster[@]}"
	job=$(STEPS=1000 sbatch --parsable -N2 --gpus-per-node=4 "${options[@]}" "$here"/../extended/plain.{sh,py} "$PWD" "${script[@]}")
	wait_until 300 has_stepped '0 20$' || die "PyTorch did not start"
	started=$SECONDS
	kill -STOP "$(<"$job.1.rank")"
	wait_until $GIVE_UP_S has_stepped '1 ' || die "PyTorch did not restart"
	echo $((SECONDS - started))
	"$lab" down
}

# report FILE LABEL
report() {
	sort -g "$work/$1.seconds" | awk -v label="$2" '{ s[NR] = $1 }
		END { printf "%-52s %6d %7.1f %7.1f\n", label, NR, (s[int((NR + 1) / 2)] + s[int(NR / 2) + 1]) / 2, s[NR] }'
}

clean_up() {
	local folder
	for folder in "$work"/*/; do
		LAB_DIR=$folder "$lab" down
	done
	rm -rf "$work"
}

export LAB_BUILT=1
work=$(mktemp -d)
chmod 755 "$work"
trap clean_up EXIT
printf '%s\n' 'BlockName=r1 Nodes=n[1-3]' >"$work/topology.conf"
measure_fixed >"$work/fixed.seconds" &
measure_auto >"$work/auto.seconds" &
if [[ -n ${LAB_PYTHON:-} ]]; then
	measure_pytorch suite >"$work/suite.seconds" &
	measure_pytorch stock >"$work/stock.seconds" &
fi
wait
printf '%-52s %6s %7s %7s\n' case rounds median worst
report fixed "$NODES nodes, --hang-timeout=30s"
report auto "$NODES nodes, auto, after $AUTO_WORK_S s of work"
if [[ -n ${LAB_PYTHON:-} ]]; then
	report suite "PyTorch, a stopped rank, --hang-timeout=30s"
	report stock "The same on stock Slurm, by PyTorch's timeout"
	awk "BEGIN { printf \"Stock Slurm takes %.1f times as long.\n\", $(<"$work/stock.seconds") / $(<"$work/suite.seconds") }"
fi
echo "Load average: $(cut -d' ' -f1-3 /proc/loadavg)"
