# shellcheck shell=bash
# Running train.sh on a lab cluster and reading what it wrote. The caller has the lab's exports, and
# wait_until from tests/lab/base.sh.

JOBS_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# train [SBATCH OPTION...]: prints the job's id.
train() {
	mkdir -p "$LAB_DIR/jobs"
	sbatch --parsable --gpus-per-node=4 --time=60 --output="$LAB_DIR/jobs/%j.out" "$@" \
		"$JOBS_DIR/train.sh" "$LAB_DIR/jobs" "${TRAIN_MODE:-stubborn}"
}

# job_field JOB FIELD, with the fields of squeue -O.
job_field() {
	local lines
	# Without an id, squeue would answer for other jobs.
	[[ -n $1 ]] || return
	lines=$(squeue -h -t all -j "$1" -O "$2:.") || return
	lines=${lines%%$'\n'*}
	[[ -z $lines ]] || echo "${lines%.}"
}

hostnames() {
	scontrol show hostnames "$1"
}

# One a line, in rank order.
job_nodes() {
	local list
	list=$(job_field "$1" NodeList) && [[ -n $list ]] && hostnames "$list"
}

# tasks_file JOB RUN
tasks_file() {
	echo "$LAB_DIR/jobs/$1.$2.tasks"
}

# tasks_started JOB RUN COUNT
tasks_started() {
	local lines=()
	[[ -e $LAB_DIR/jobs/$1.$2.tasks ]] && mapfile lines <"$LAB_DIR/jobs/$1.$2.tasks" &&
		((${#lines[@]} >= $3))
}

# The restart count of the job's latest run.
latest_run() {
	awk '$1 > run { run = $1 } END { print run + 0 }' "$LAB_DIR/jobs/$1.runs"
}

# crash_tasks JOB RUN NODE: kills the tasks on every other node, as a broken collective does.
crash_tasks() {
	local pids
	mapfile -t pids < <(awk -v node="$3" '$2 != node { print $5 }' "$(tasks_file "$1" "$2")")
	kill -KILL "${pids[@]}"
}

# set_down NODES
set_down() {
	scontrol update "nodename=$1" state=down reason=test
}
