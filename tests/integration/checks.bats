#!/usr/bin/env bats
# The tests' own checks fail when the command behind them does. No cluster is started.

load helpers
load watching
load powered

setup() {
	LAB_DIR=$BATS_TEST_TMPDIR
	export JOURNAL_MARK=0
}

# slurm_exits STATUS: Slurm's commands and srack print nothing, and end so.
slurm_exits() {
	local name
	for name in squeue sinfo scontrol sdiag sbatch srack; do
		printf '#!/bin/sh\nexit %d\n' "$1" | install -D -m 755 /dev/stdin "$BATS_TEST_TMPDIR/bin/$name"
	done
	PATH=$BATS_TEST_TMPDIR/bin:$PATH
}

broken_pipeline() {
	false | cat
}

# prints_and_fails TEXT
prints_and_fails() {
	echo "$1"
	return 3
}

@test "same, contains and lacks refuse what a failed command would satisfy" {
	same a a
	contains abc b
	lacks abc d
	run -1 same a b
	run -1 contains abc d
	run -1 lacks abc b
	run -1 same "" ""
	run -1 contains abc ""
	run -1 lacks "" d
}

@test "prints_nothing needs both silence and success" {
	prints_nothing true
	run -1 prints_nothing echo word
	run -1 prints_nothing false
	run -1 prints_nothing broken_pipeline
	run -1 prints_nothing no_such_command
	run -1 prints_nothing
}

@test "output_lacks needs success too" {
	output_lacks d echo abc
	output_lacks d true
	run -1 output_lacks b echo abc
	run -1 output_lacks d broken_pipeline
	run -1 output_lacks d prints_and_fails abc
	contains "$output" "failed with status 3"
}

@test "a file that is missing is not a file without a match" {
	file=$(test_file log word)
	prints_nothing matches other "$file"
	run -1 prints_nothing matches word "$file"
	run -1 prints_nothing matches other "$file" "$file.missing"
}

@test "json_has needs JSON from a command that succeeds" {
	json_has .ok echo '{"ok": true}'
	run -1 json_has .ok echo '{"ok": false}'
	run -1 json_has .ok true
	run -1 json_has .ok prints_and_fails '{"ok": true}'
}

@test "an empty answer from Slurm counts" {
	slurm_exits 0
	queue_is_empty
	running_count 0
	holding ""
	prints_nothing nodes_out
}

@test "no answer from Slurm or srackd does not" {
	slurm_exits 1
	run ! queue_is_empty
	run ! running_count 0
	run ! holding ""
	run ! nodes_out
	run ! job_field 1 State
	run ! job_nodes 1
	run ! backfill_cycles
	run ! slurm_refuses occupy -N1
	run ! listed 1
	run ! power_has true
}

@test "a job that was never submitted has no fields" {
	slurm_exits 0
	run -1 job_field "" State
}

@test "a journal that is missing is not a journal without events" {
	run ! events fault
	mkdir "$LAB_DIR/state"
	echo '{"event": "return"}' >"$LAB_DIR/state/nvl72_journal"
	prints_nothing events fault
}

@test "no test goes round these checks" {
	# shellcheck disable=SC2016 # patterns
	local forms=(-e '\blacks "?\$\(' -e '-z "?\$\(' -e '\| *jq -[a-z]*e' -e '^\s*! .*[^|]\| ' -e '^\s*! [^|]*$')
	prints_nothing matches -rnE "${forms[@]}" --exclude=checks.bats "$ROOT"/tests/{integration,extended,soak}
}
