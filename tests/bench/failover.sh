#!/usr/bin/env bash
# Seconds until all of a job's tasks run again: from 'scontrol update state=down' on a frozen node,
# or, with no one telling Slurm, from an Xid or from the freezing itself.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
lab=$here/../../lab
# shellcheck source=tests/lab/base.sh
. "$here/../lab/base.sh"
# shellcheck source=tests/jobs/jobs.sh
. "$here/../jobs/jobs.sh"

readonly GIVE_UP_S=700 RIVALS=100 ARRAY_TASKS=1000
cases=(worker batch-host worker-after-crash batch-host-after-crash xid-79 silent lent-spare)
rounds=20 nodes=32 queued=0 stock=0 job_options=() stock_options=()

usage() {
	cat <<END
Usage: ./lab bench failover [--rounds N] [--nodes N] [--cases LIST] [--stock | --expedite]
       ./lab bench failover [--rounds N] [--nodes N] --queued N

  --rounds N   failovers of each kind (default $rounds)
  --nodes N    size of the job, a multiple of 16 (default $nodes)
  --cases LIST some of these, with commas: ${cases[*]}
  --stock      also one failover of each kind on stock Slurm, which takes up to $GIVE_UP_S s
  --expedite   the same, with --requeue=expedite there; Slurm 25.11 or later
  --queued N   instead, xid-79 in turns on two clusters: one with N jobs waiting, one with none
END
}

# start_cluster FOLDER [UP OPTION...]: sets $job, once its tasks run.
start_cluster() {
	export LAB_DIR=$1
	"$lab" up --racks $((nodes / 16)) "${@:2}" 2>/dev/null
	eval "$("$lab" env)"
	job=$(train -N"$nodes" --segment=16 --time=600 "${job_options[@]}")
	wait_until 120 tasks_started "$job" 0 "$nodes" || die "the job did not start"
}

submit_rivals() {
	local i
	for ((i = 0; i < RIVALS; i++)); do
		sbatch -Q -N$((i % 2 ? 16 : 1)) --gpus-per-node=4 --priority=1000000 -o /dev/null \
			--wrap 'sleep 3000'
	done
}

# A borrower that ignores SIGTERM takes every spare.
lend_spares() {
	borrower=$(train -p scavenge -N$((nodes / 8)))
	wait_until 120 tasks_started "$borrower" 0 $((nodes / 8)) || die "the borrower did not start"
}

end_borrower() {
	[[ $(job_field "$borrower" RestartCnt) == 1 && $(job_field "$borrower" State) =~ PENDING|COMPLETING ]] ||
		die "the borrower was not requeued"
	scancel "$borrower"
}

# fail_once CASE: prints the seconds, or "never", and sets $victim.
fail_once() {
	local run rank=0 started
	run=$(latest_run "$job")
	[[ $1 == batch-host* ]] || rank=$((1 + RANDOM % (nodes - 1)))
	victim=$(awk -v rank=$rank '$1 == rank { print $2 }' "$(tasks_file "$job" "$run")")
	[[ $1 == xid-79 || $1 == silent ]] || "$lab" fault silent "$victim"
	if [[ $1 == *-after-crash ]]; then
		crash_tasks "$job" "$run" "$victim"
		sleep 1
	fi
	# A restart waits for the next whole second, so faults must fall anywhere in one.
	sleep "0.$(printf %03d $((RANDOM % 1000)))"
	started=$EPOCHREALTIME
	case $1 in
	xid-79) "$lab" fault xid "$victim" 79 ;;
	silent) "$lab" fault silent "$victim" ;;
	*) set_down "$victim" ;;
	esac
	if wait_until $GIVE_UP_S tasks_started "$job" $((run + 1)) "$nodes"; then
		awk -v from="$started" '$3 > last { last = $3 } END { printf "%.2f\n", last - from }' \
			"$(tasks_file "$job" $((run + 1)))"
	else
		echo never
	fi
}

measure_suite() {
	local case round
	# Faults that come this fast would raise the alarm, and the job confirms no checkpoint.
	start_cluster "$work/suite" --conf "AlarmNodes=1000 MaxFailovers=0 StrikeDays=0 LendPartitions=scavenge" \
		--slurm-conf "PartitionName=scavenge Nodes=ALL" --slurm-conf SchedulerParameters=bf_interval=2,bf_max_job_test=1000
	submit_rivals
	for case in "${cases[@]}"; do
		say "$case: $rounds failovers"
		for ((round = 0; round < rounds; round++)); do
			[[ $case != lent-spare ]] || lend_spares
			fail_once "$case" >>"$work/$case.suite"
			[[ $case != lent-spare ]] || end_borrower
			"$lab" repair "$victim"
		done
	done
	"$lab" down
}

# Stock Slurm would give the racks to the rivals for good, so it gets an empty queue. Its failovers
# are all waiting, so the clusters run side by side. It never notices an Xid.
measure_stock() {
	local case
	say "stock Slurm: one failover of each kind"
	for case in "${cases[@]}"; do
		[[ $case != xid-79 && $case != lent-spare ]] || continue
		(
			((${#stock_options[@]} == 0)) || job_options=(--requeue=expedite)
			start_cluster "$work/$case" --stock "${stock_options[@]}"
			fail_once "$case" >"$work/$case.stock"
			sinfo -h -N -t drain -o %N | wc -l >"$work/$case.drained"
		) &
	done
	wait
}

# queue_jobs N. Changing an array's tasks gives each a record of its own, as if submitted alone,
# at many times the speed of sbatch.
queue_jobs() {
	local left array size
	for ((left = $1; left > 0; left -= size)); do
		size=$((left < ARRAY_TASKS ? left : ARRAY_TASKS))
		array=$(sbatch --parsable --array="1-$size" -N16 --gpus-per-node=4 --time=60 -o /dev/null --wrap 'sleep 3000')
		((size == 1)) || scontrol update "job=${array}_[2-$size]" comment=queued
	done
	left=$(scontrol -o show job | grep -c ' JobState=PENDING ')
	((left == $1)) || die "slurmctld has records of $left waiting jobs, not $1"
}

# The two take turns, so that whatever else loads the machine slows both alike.
measure_queued() {
	local side round
	local -A jobs
	for side in empty queued; do
		start_cluster "$work/$side" --conf "AlarmNodes=1000 MaxFailovers=0 StrikeDays=0" \
			--slurm-conf MaxJobCount=$((queued + 1000))
		jobs[$side]=$job
	done
	say "queueing $queued jobs"
	queue_jobs "$queued"
	for ((round = 0; round < rounds; round++)); do
		for side in empty queued; do
			export LAB_DIR=$work/$side
			eval "$("$lab" env)"
			job=${jobs[$side]}
			fail_once xid-79 >>"$work/$side.suite"
			"$lab" repair "$victim"
		done
		say "round $((round + 1)): $(tail -qn 1 "$work"/{empty,queued}.suite | xargs)"
	done
}

# median_and_worst NAME
median_and_worst() {
	sed 's/never/inf/' "$work/$1.suite" | sort -g |
		awk '{ s[NR] = $1 } END { print (s[int((NR + 1) / 2)] + s[int(NR / 2) + 1]) / 2, s[NR] }'
}

report_queued() {
	echo "Seconds from Xid 79 until all $nodes tasks run; $rounds failovers each"
	{ echo "0 $(median_and_worst empty)" && echo "$queued $(median_and_worst queued)"; } | awk '
		NR == 1 { printf "%-8s %7s %7s %7s\n", "queued", "median", "worst", "ratio"; empty = $2 }
		{ printf "%-8d %7.2f %7.2f %7.2f\n", $1, $2, $3, $2 / empty }'
	echo "Load average: $(cut -d' ' -f1-3 /proc/loadavg)"
}

report_case() {
	local stock_s=- drained=0
	[[ ! -e $work/$1.stock ]] || stock_s=$(<"$work/$1.stock") drained=$(<"$work/$1.drained")
	median_and_worst "$1" | awk -v name="$1" -v stock="$stock_s" -v drained="$drained" -v limit=$GIVE_UP_S '
		{
			median = $1
			ratio = stock == "-" ? "-" : stock == "never" ? sprintf("> %d", limit / median) : sprintf("%d", stock / median)
			printf "%-24s %7.2f %7s %7s %7s%s\n", name, median, $2, stock == "never" ? "> " limit : stock,
				ratio, drained ? "  stock drained " drained " healthy nodes" : ""
		}'
}

clean_up() {
	local folder
	for folder in "$work"/*/; do
		LAB_DIR=$folder "$lab" down
	done
	rm -rf "$work"
}

while (($#)); do
	case $1 in
	--rounds) rounds=${2:-} && shift ;;
	--nodes) nodes=${2:-} && shift ;;
	--cases) IFS=, read -ra cases <<<"${2:-}" && shift ;;
	--queued) queued=${2:-} && shift ;;
	--stock) stock=1 ;;
	--expedite) stock=1 stock_options=(--slurm-conf SlurmctldParameters=enable_expedited_requeue) ;;
	--help) usage && exit ;;
	*) usage >&2 && exit 2 ;;
	esac
	shift || true
done
[[ $rounds =~ ^[1-9][0-9]*$ ]] || die "--rounds takes a positive number"
[[ $queued =~ ^(0|[1-9][0-9]*)$ ]] || die "--queued takes a number"
if [[ ! $nodes =~ ^[1-9][0-9]*$ ]] || ((nodes % 16)); then
	die "--nodes takes a multiple of 16"
fi

export LAB_BUILT=1
RANDOM=1
work=$(mktemp -d)
chmod 755 "$work"
trap clean_up EXIT
if ((queued)); then
	measure_queued
	report_queued
	exit
fi
measure_suite
((stock == 0)) || measure_stock
echo "Seconds until all $nodes tasks run; $rounds failovers each"
printf '%-24s %7s %7s %7s %7s\n' case median worst stock ratio
for case in "${cases[@]}"; do
	report_case "$case"
done
