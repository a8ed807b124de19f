# shellcheck shell=bash
# What the tests with srackd share; load it after helpers.

# Call it before each test: events() then lists what has happened since.
mark_journal() {
	JOURNAL_MARK=$(wc -l <"$LAB_DIR/state/nvl72_journal")
}

# events KIND: one JSON object a line.
events() {
	local -
	set -o pipefail
	tail -n +$((JOURNAL_MARK + 1)) "$LAB_DIR/state/nvl72_journal" | jq -c --arg kind "$1" 'select(.event == $kind)'
}

# happened KIND [TEXT]
happened() {
	[[ $(events "$1") == ?*"${2:-}"* ]]
}

# happened_times KIND N
happened_times() {
	(($(events "$1" | wc -l) >= $2))
}

reason_of() {
	sinfo -h -t down,drain -n "$1" -o %E | head -n 1
}

# has_reason NODE TEXT
has_reason() {
	[[ $(reason_of "$1") == *"$2"* ]]
}

# node_of JOB RANK
node_of() {
	job_nodes "$1" | sed -n "$(($2 + 1))p"
}

# saving MODE [SBATCH OPTION...]: sets $job to two ranks of saver.py, each under a shell.
saving() {
	mkdir -p "$LAB_DIR/jobs"
	job=$(env -C "$LAB_DIR/jobs" sbatch --parsable -N2 --gpus-per-node=4 --time=60 -o %j.out "${@:2}" \
		--wrap "srun bash -c '${SHELL_SETUP:-:}; python3 $JOBS_DIR/saver.py $LAB_DIR/jobs $1; exit \$?'${SCRIPT_END:+; $SCRIPT_END}")
	eventually noted "$job" '^0 . started' 2
}

# noted JOB PATTERN [COUNT]: saver.py has written that many such lines.
noted() {
	(($(grep -sc -- "$2" "$LAB_DIR/jobs/$1.log" || true) + 0 >= ${3:-1}))
}

# resumes_from JOB RUN PATH
resumes_from() {
	eventually noted "$1" "^$2 . started" 2
	noted "$1" "^$2 . started .* from=$3\$" 2 || fail "run $2 did not get '$3'"
}

output_has() {
	grep -qsF -- "$2" "$LAB_DIR/jobs/$1.out"
}

# A job's options reach srackd a moment after it starts.
ask_for_checkpoint() {
	eventually srack checkpoint "$1"
}

# set_policy LINE...: replaces nvl72.conf, and has srackd read it.
set_policy() {
	local before
	policies_read() { grep -c 'DeadAfter=' "$LAB_DIR/log/srackd.out"; }
	is_read() { (($(policies_read) > before)); }
	before=$(policies_read)
	printf '%s\n' "$@" "$NO_RECORD" >"$LAB_DIR/etc/nvl72.conf"
	kill -HUP "$(<"$LAB_DIR/run/srackd.pid")"
	eventually is_read
}

# nvml_process NODE: the id of the process that calls NVML for its slurmd, if there is one.
nvml_process() {
	pgrep -P "$(head -n 1 "$LAB_DIR/run/$1.pid")" -x nvl72_nvml || (($? == 1))
}
