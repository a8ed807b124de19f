#!/usr/bin/env bash
# failover.sh [FAILOVERS [SEED [UP OPTION...]]]: three jobs on two racks lose frozen nodes, again and
# again, against higher-priority rivals. At random moments the nodes wake, and slurmctld is
# reconfigured or killed. Half as many failovers follow without that, to watch one slurmctld grow.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/soak/soak.sh
. "$here/soak.sh"

# What a slurmctld may gain from the first quarter of the calm failovers to their end.
readonly MOST_MEMORY_KB=2048 MOST_THREADS=4 MOST_DESCRIPTORS=4
readonly SIZES=(16 8 8)
failovers=${1:-200} jobs=() survived=0 crashes=0 may_repeat=0 reconfigures=0 repeated=0
RANDOM=${2:-1}

pause() {
	sleep "$((RANDOM % 2)).$((RANDOM % 10))"
}

# disturb VICTIM...
disturb() {
	local unsaved
	case $((RANDOM % 6)) in
	0)
		pause
		scontrol reconfigure
		reconfigures=$((reconfigures + 1))
		;;
	1)
		pause
		"$lab" crash slurmctld
		"$lab" start slurmctld
		crashes=$((crashes + 1))
		# Slurm saves its jobs some seconds late, so a crash may undo several jobs' restarts.
		unsaved=$(find "$LAB_DIR/jobs" -name '*.runs' -newermt '10 seconds ago' | wc -l)
		may_repeat=$((may_repeat + (unsaved > 1 ? unsaved : 1)))
		# Slurm may have forgotten the last repairs.
		sinfo -h -N -t down -o %N | { grep -vxFf <(printf '%s\n' "$@") || true; } | xargs -r -n1 "$lab" repair
		;;
	2 | 3)
		pause
		"$lab" repair "$1"
		;;
	esac
}

# The job runs in full, as a run after the given one, and Slurm agrees which that is.
runs_after() {
	local run
	run=$(latest_run "$1")
	((run > $2)) && tasks_started "$1" "$run" "$3" &&
		[[ $(job_field "$1" State) == RUNNING && $(job_field "$1" RestartCnt) == "$run" ]]
}

# live_tasks JOB RUN [NODE TO IGNORE]
live_tasks() {
	local node pid count=0
	while read -r _ node _ _ pid; do
		[[ $node == "${3:-}" ]] || ! grep -qsz "^SLURM_JOB_ID=$1\$" "/proc/$pid/environ" ||
			count=$((count + 1))
	done <"$(tasks_file "$1" "$2")" || return
	echo $count
}

no_live_tasks() {
	local count
	count=$(live_tasks "$@") && ((count == 0))
}

check_failover() {
	local job=$1 before=$2 size=$3 victim=$4 now run
	wait_until 200 runs_after "$job" "$before" "$size" || die "job $job is lost after $victim failed"
	now=$(latest_run "$job")
	for ((run = before; run < now; run++)); do
		[[ ! -e $(tasks_file "$job" $run) ]] || no_live_tasks "$job" $run "$victim" ||
			die "job $job runs twice: $run beside $now"
	done
	output_lacks " $victim " cat "$(tasks_file "$job" "$now")" || die "job $job is on $victim again"
	"$lab" repair "$victim"
	wait_until 60 no_live_tasks "$job" "$before" || die "$victim still runs job $job"
	survived=$((survived + 1))
}

# One job fails, or two at once. $1 is the function that disturbs them.
round() {
	local first=$((RANDOM % 3)) count=$((1 + RANDOM % 2)) i j rank runs=() victims=()
	for ((i = 0; i < count; i++)); do
		j=$(((first + i) % 3))
		runs+=("$(latest_run "${jobs[j]}")")
		(($(live_tasks "${jobs[j]}" "${runs[i]}") == SIZES[j])) || die "job ${jobs[j]} was harmed"
		rank=$((RANDOM % 3 ? RANDOM % SIZES[j] : 0))
		victims+=("$(awk -v rank=$rank '$1 == rank { print $2 }' "$(tasks_file "${jobs[j]}" "${runs[i]}")")")
		"$lab" fault silent "${victims[i]}"
	done
	set_down "${victims[*]}"
	"$1" "${victims[@]}"
	for ((i = 0; i < count; i++)); do
		j=$(((first + i) % 3))
		check_failover "${jobs[j]}" "${runs[i]}" "${SIZES[j]}" "${victims[i]}"
	done
}

# Prints slurmctld's memory in kB, its threads and its descriptors: the least of a few looks.
measure() {
	local pid look descriptors
	pid=$(head -n 1 "$LAB_DIR/run/slurmctld.pid")
	for ((look = 0; look < 10; look++)); do
		descriptors=("/proc/$pid/fd"/*)
		echo "$(awk '/^(RssAnon|Threads)/ { print $2 }' "/proc/$pid/status" | xargs) ${#descriptors[@]}"
		sleep 0.3
	done | awk '{ for (i = 1; i <= 3; i++) if (NR == 1 || $i < least[i]) least[i] = $i }
		END { print least[1], least[2], least[3] }'
}

check_growth() {
	local before after calm=$((failovers / 2)) from=$survived
	while ((survived < from + calm / 4)); do round true; done
	read -ra before < <(measure)
	while ((survived < from + calm)); do round true; done
	read -ra after < <(measure)
	((${#before[@]} == 3 && ${#after[@]} == 3 && before[0] > 0 && after[0] > 0 && after[1] > 0)) ||
		die "slurmctld could not be measured"
	echo "slurmctld over $((calm - calm / 4)) failovers: ${before[0]} to ${after[0]} kB," \
		"${before[1]} to ${after[1]} threads, ${before[2]} to ${after[2]} descriptors"
	((after[1] - before[1] <= MOST_THREADS && after[2] - before[2] <= MOST_DESCRIPTORS)) ||
		die "slurmctld has grown"
	# AddressSanitizer keeps freed memory aside, and finds leaks by itself.
	[[ -e $LAB_DIR/etc/slurmctld.conf ]] || ((after[0] - before[0] <= MOST_MEMORY_KB)) ||
		die "slurmctld has grown"
}

nodes_are_well() {
	local states
	states=$(sinfo -h -o %T) && ! grep -qvE '^(idle|mixed|allocated|planned)-?$' <<<"$states"
}

check_outcome() {
	local job starts=0
	wait_until 60 nodes_are_well || die "nodes were left out of service:"$'\n'"$(sinfo -o '%T %N %E')"
	prints_nothing matches 'state set to DRAIN' "$LAB_DIR/log/slurmctld.log" ||
		die "a healthy node was drained"
	[[ $(squeue -h -t running -o %A | sort -n | xargs) == "${jobs[*]}" ]] || die "a rival has started"
	for job in "${jobs[@]}"; do
		# shellcheck disable=SC2016 # for awk
		prints_nothing awk 'seen[$1]++' "$LAB_DIR/jobs/$job.runs" ||
			die "job $job started twice as the same run"
		starts=$((starts + $(wc -l <"$LAB_DIR/jobs/$job.runs") - 1))
	done
	repeated=$((starts - survived))
	((repeated <= may_repeat)) || die "$starts starts for $survived failovers"
}

controller_is_gone() {
	[[ ! -e /proc/$1 ]]
}

check_sanitizer() {
	local pid
	pid=$(head -n 1 "$LAB_DIR/run/slurmctld.pid")
	scontrol shutdown slurmctld
	wait_until 120 controller_is_gone "$pid" || die "slurmctld did not stop"
	# A leak is ours if our code is on its stack; any other error counts, wherever it is.
	find "$LAB_DIR/log" -name 'asan.*' -exec cat {} + | awk -v RS= '
		/AddressSanitizer: [a-z]/ || /runtime error/ || (/leak of/ && /\/source\/(common|plugins)\//) { print; found = 1 }
		END { exit found }' || die "the sanitizers found something"
	echo "the sanitizers found nothing"
}

new_soak_dir
printf '#!/bin/sh\n/bin/sleep 0.1\n' >"$LAB_DIR/script"
chmod 755 "$LAB_DIR/script"
start_soak --racks 2 --slurm-conf "Prolog=$LAB_DIR/script" --slurm-conf "Epilog=$LAB_DIR/script" \
	--slurm-conf PrologFlags=Alloc "${@:3}"
for size in "${SIZES[@]}"; do
	jobs+=("$(train -N"$size" --time=600)")
	wait_until 60 tasks_started "${jobs[-1]}" 0 "$size" || die "a job did not start"
done
for size in 1 2 8 16 32; do
	sbatch -Q -N$size --gpus-per-node=4 --priority=1000000 -o /dev/null --wrap 'sleep 6000'
done
# Slurm itself forgets jobs that it has not saved yet.
scontrol reconfigure

while ((survived < failovers)); do round disturb; done
check_growth
check_outcome
echo "$survived failovers, $reconfigures reconfigures, $crashes crashes; $repeated runs repeated after a crash"
[[ ! -e $LAB_DIR/etc/slurmctld.conf ]] || check_sanitizer
