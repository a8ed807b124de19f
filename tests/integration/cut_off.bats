#!/usr/bin/env bats
# Nodes that lose the network and keep the storage.

load helpers
load watching

POLICY='SliceNodes=4 DeadAfter=3 AlarmNodes=1'

setup_file() {
	printf '%s\n' 'BlockName=r1 Nodes=n[1-6]' BlockSizes=6 >"$BATS_FILE_TMPDIR/topology.conf"
	start_watched_lab --topology "$BATS_FILE_TMPDIR/topology.conf" --conf "$POLICY"
	mkdir "$LAB_DIR/jobs"
	cp "$JOBS_DIR/writer.sh" "$LAB_DIR/jobs"
}

setup() {
	mark_journal
}

teardown() {
	reset_lab
}

teardown_file() {
	stop_lab
}

# writing NODES: sets $job to a writer.sh on that many nodes.
writing() {
	job=$(sbatch --parsable -N"$1" --gpus-per-node=4 --time=60 -o "$LAB_DIR/jobs/%j.out" \
		"$LAB_DIR/jobs/writer.sh" "$LAB_DIR/jobs")
	eventually has_writers "$job" 0 $(($1 + 1))
}

# lines_of JOB RUN [NODE]
lines_of() {
	awk -v run="$2" -v node="${3:-}" '$1 == run && (!node || $3 == node)' "$LAB_DIR/jobs/$1.lines"
}

# writers JOB RUN [NODE]: their process ids.
writers() {
	lines_of "$@" | cut -d' ' -f4 | sort -u
}

# has_writers JOB RUN COUNT
has_writers() {
	[[ -e $LAB_DIR/jobs/$1.lines ]] && (($(writers "$1" "$2" | wc -l) == $3))
}

# writers_are STATE JOB [NODE]: of run 0, as ps has it. T is suspended, and t paused.
writers_are() {
	[[ $(ps -o state= -p "$(writers "$2" 0 "${3:-}" | paste -sd,)" | sort -u) == "$1" ]]
}

# writers_are_gone JOB [NODE]
writers_are_gone() {
	writers_are '' "$@"
}

# goes_on JOB: each writer of run 0 adds ten lines more.
goes_on() {
	local pid before
	has_more() { (($(grep -c " $1 " "$2") >= $3)); }
	before=$(<"$LAB_DIR/jobs/$1.lines")
	for pid in $(writers "$1" 0); do
		eventually has_more "$pid" "$LAB_DIR/jobs/$1.lines" $(($(grep -c " $pid " <<<"$before") + 10))
	done
}

steps_on() {
	find "$LAB_DIR/spool/$1" -type s -name "$1_*"
}

pauses() {
	cat "$LAB_DIR"/log/n?.log | matches -c 'pausing all steps'
}

cut_off() {
	FROZEN+=" $*"
	printf '%s\n' "$@" | xargs -n1 -P6 "$ROOT/lab" fault cut
}

@test "a batch host that is cut off writes nothing once the new run has begun, and returns empty" {
	writing 2
	victim=$(node_of "$job" 0)
	cut_off "$victim"
	eventually has_writers "$job" 1 3
	writers_are t "$job" "$victim"
	srun=$(pgrep -o -x srun -g "$(lines_of "$job" 0 | awk '$2 == "script" { print $4; exit }')")
	same "$(ps -o state= -p "$srun")" t
	lab repair "$victim"
	prints_nothing steps_on "$victim"
	writers_are_gone "$job"
	same "$(cut -d' ' -f1 "$LAB_DIR/jobs/$job.lines" | uniq | xargs)" "0 1"
	same "$(job_field "$job" State)/$(job_field "$job" RestartCnt)" RUNNING/1
	prints_nothing events quarantine

	# Its slurmd has forgotten the old run too, or it would refuse the job as a duplicate.
	others=$(sinfo -h -N -t idle -o %N | grep -vx "$victim" | paste -sd,)
	scontrol update nodename="$others" state=drain reason=test
	lab fault xid "$(node_of "$job" 0)" 79
	eventually has_writers "$job" 2 3
	contains "$(scontrol show hostnames "$(nodes_of "$job")")" "$victim"
	scontrol update nodename="$others" state=resume
}

@test "a node that was frozen pauses nothing, and returns only once its old steps have gone" {
	writing 2
	victim=$(node_of "$job" 0)
	# shellcheck disable=SC2016 # for the check's shell
	printf '#!/bin/sh\nls %s/spool/$1 >%s\n' "$LAB_DIR" "$BATS_TEST_TMPDIR/spool" >"$LAB_DIR/etc/check"
	before=$(pauses)
	freeze "$victim"
	eventually has_writers "$job" 1 3
	lab repair "$victim"
	printf '#!/bin/sh\n' >"$LAB_DIR/etc/check"
	output_lacks "${victim}_$job." cat "$BATS_TEST_TMPDIR/spool"
	same "$(pauses)" "$before"
	writers_are_gone "$job"
	same "$(job_field "$job" State)/$(job_field "$job" RestartCnt)" RUNNING/1
	prints_nothing events quarantine
}

@test "with srackd and slurmctld both away, only a node that is cut off pauses" {
	writing 2
	before=$(pauses)
	victim=$(node_of "$job" 1)
	lab crash srackd
	# Killed, it would forget a job as young as this.
	controller=$(head -n 1 "$LAB_DIR/run/slurmctld.pid")
	kill -TERM "$controller"
	eventually test ! -e "/proc/$controller"
	goes_on "$job"
	# The time that it takes to pause this node has passed for the other too.
	cut_off "$victim"
	eventually writers_are t "$job" "$victim"
	same "$(pauses)" $((before + 1))
	lab start slurmctld
	lab repair "$victim"
	lab start srackd
	goes_on "$job"
}

# Last, because the alarm outlasts it.
@test "after a cut without a verdict, a job goes on, a suspended one stays so, and a cancelled one never runs" {
	writing 1
	suspended=$job
	writing 1
	cancelled=$job
	writing 2
	scontrol suspend "$suspended"
	eventually writers_are T "$suspended"
	mapfile -t nodes < <(job_nodes "$job" && job_nodes "$suspended" && job_nodes "$cancelled")
	cut_off "${nodes[@]}"
	for each in "$job" "$suspended" "$cancelled"; do
		eventually writers_are t "$each"
	done
	eventually happened alarm
	written=$(lines_of "$cancelled" 0 | wc -l)
	scancel "$cancelled"
	writers "$cancelled" 0 | xargs kill -CONT

	# A new slurmd, which has never heard from srackd, pauses the steps again.
	before=$(pauses)
	lab crash "${nodes[1]}"
	lab start "${nodes[1]}"
	has_paused_again() { (($(pauses) > before)) && writers_are t "$job"; }
	eventually has_paused_again

	printf '%s\n' "${nodes[@]}" | xargs -n1 -P6 "$ROOT/lab" repair
	goes_on "$job"
	same "$(job_field "$job" State)/$(job_field "$job" RestartCnt)" RUNNING/0
	eventually writers_are_gone "$cancelled"
	same "$(lines_of "$cancelled" 0 | wc -l)" "$written"
	eventually writers_are T "$suspended"
	scontrol resume "$suspended"
	goes_on "$suspended"
	prints_nothing nodes_out
}
