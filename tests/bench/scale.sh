#!/usr/bin/env bash
# scale.sh [ROUNDS [NODES...]]: failovers of a job on stand-in nodes, under real slurmctld, beside
# the time that stock Slurm needs to cancel that job and start another.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
lab=$here/../../lab
# shellcheck source=tests/lab/base.sh
. "$here/../lab/base.sh"
# shellcheck source=tests/jobs/jobs.sh
. "$here/../jobs/jobs.sh"

# As 'srack check' advises. At Slurm's default of 2000, both sides would only wait for that.
readonly EPILOG_MSG_US=${EPILOG_MSG_US:-50}

rounds=${1:-5} sizes=("${@:2}")
((${#sizes[@]})) || sizes=(816 8192)

# count_lines WORD, in the stand-ins' output.
count_lines() {
	grep -c "^$1" "$LAB_DIR/log/fleet.out" || true
}

has_lines() {
	(($(count_lines "$1") > $2))
}

submit() {
	sbatch --parsable -N"$nodes" --segment=16 --gpus-per-node=4 --time=600 -o /dev/null --wrap true
}

# start_cluster [UP OPTION...]: sets $job.
start_cluster() {
	LAB_CONTROLLER_PRELOAD=$BUILD_DIR/objects/tests/bench/.libs/lock_watch.so LOCK_WATCH_FILE=$work/locks \
		"$lab" up --racks $((nodes / 16 + 2)) --stand-ins --slurm-conf "EpilogMsgTime=$EPILOG_MSG_US" \
		--slurm-conf SchedulerParameters=batch_sched_delay=0 "$@" 2>/dev/null
	eval "$("$lab" env)"
	job=$(submit)
	wait_until 120 has_lines launch 0 || die "the job did not start"
}

# darken NODELIST
darken() {
	local before
	before=$(count_lines dark)
	printf %s "$1" >"$LAB_DIR/run/dark"
	kill -HUP "$(<"$LAB_DIR/run/fleet.pid")"
	wait_until 20 has_lines dark "$before"
}

controller_cpu_ms() {
	awk -v hz="$(getconf CLK_TCK)" '{ print ($14 + $15) * 1000 / hz }' "/proc/$(<"$LAB_DIR/run/slurmctld.pid")/stat"
}

# measure CASE COMMAND...: from slurmctld's receipt of the command to the next launch.
measure() {
	local launches cpu_ms logged_lines began
	sleep "3.$((RANDOM % 10))"
	launches=$(count_lines launch) cpu_ms=$(controller_cpu_ms) logged_lines=$(wc -l <"$LAB_DIR/log/slurmctld.log")
	: >"$work/locks"
	"${@:2}"
	POLL=0.2 wait_until 300 has_lines launch "$launches" || die "no launch came after: ${*:2}"
	cpu_ms=$(($(controller_cpu_ms) - cpu_ms))
	began=$(tail -n +$((logged_lines + 1)) "$LAB_DIR/log/slurmctld.log" |
		awk -F'[][]' '!found && /update_node|REQUEST_KILL_JOB/ { print $2; found = 1 }')
	awk -v from="$(date -d "$began" +%s.%N)" -v cpu_ms=$cpu_ms '
		$1 == "launch" { seconds = $3 - from }
		FILENAME ~ /locks$/ && $1 > hold_ms { hold_ms = $1 }
		FILENAME ~ /locks$/ && $2 > real_ms { real_ms = $2 }
		END { print seconds, cpu_ms, hold_ms + 0, real_ms + 0 }' "$LAB_DIR/log/fleet.out" "$work/locks" >>"$work/$nodes.$1"
}

measure_stock() {
	local round next
	start_cluster --stock
	for ((round = 0; round < rounds; round++)); do
		next=$(submit)
		measure stock scancel "$job"
		job=$next
	done
	"$lab" down
}

all_respond() {
	[[ -z $(sinfo -h -t down,no_respond -o %N) ]]
}

measure_suite() {
	local round case victims
	start_cluster
	for ((round = 0; round < rounds; round++)); do
		for case in node rack; do
			victims=$(job_nodes "$job" | sed -n "$((17 + RANDOM % (nodes - 16)))p")
			[[ $case == node ]] || victims=$(scontrol show topology "$(slurm_at_least 25.05 && echo node=)$victims" | grep -oP '^BlockName=.*Nodes=\K\S+' | head -n 1)
			darken "$victims"
			measure $case set_down "$victims"
			darken ''
			scontrol update "nodename=$victims" state=resume
			POLL=0.5 wait_until 300 all_respond || die "$victims did not return"
		done
	done
	"$lab" down
}

# median FILE COLUMN
median() {
	cut -d' ' -f"$2" "$1" | sort -g | awk '{ s[NR] = $1 } END { print (s[int((NR + 1) / 2)] + s[int(NR / 2) + 1]) / 2 }'
}

worst() {
	cut -d' ' -f"$2" "$1" | sort -g | tail -n 1
}

clean_up() {
	"$lab" down
	rm -rf "$work"
}

[[ "$rounds ${sizes[*]}" =~ ^[1-9][0-9\ ]*$ ]] || die "usage: ./lab bench scale [ROUNDS [NODES...]], with multiples of 16"
RANDOM=1
work=$(mktemp -d)
chmod 755 "$work"
export LAB_BUILT=1 LAB_DIR=$work/lab
trap clean_up EXIT
format='%6s %-6s %9s %8s %6s %13s %17s %12s\n'
# shellcheck disable=SC2059
printf "$format" nodes case 'median s' 'worst s' ratio 'slurmctld, ms' 'longest lock, ms' 'in real time'
for nodes in "${sizes[@]}"; do
	measure_stock
	measure_suite
	for case in stock node rack; do
		file=$work/$nodes.$case
		# shellcheck disable=SC2059
		printf "$format" "$nodes" $case "$(median "$file" 1)" "$(worst "$file" 1)" \
			"$(awk "BEGIN { printf \"%.2f\", $(median "$file" 1) / $(median "$work/$nodes.stock" 1) }")" \
			"$(median "$file" 2)" "$(worst "$file" 3)" "$(worst "$file" 4)"
	done
done
