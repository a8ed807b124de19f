# shellcheck shell=bash
# The checks that the bats tests and the random runs share.
#
# A command that fails usually prints nothing, and "$(COMMAND)" as an argument loses its status. So
# a check that something is absent takes the command itself, and fails if the command does.

fail() {
	echo "$*" >&2
	return 1
}

# same ACTUAL EXPECTED
same() {
	[[ -n $2 ]] || fail "got '$1', and the expectation is empty; use prints_nothing" || return
	[[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

# contains TEXT PART
contains() {
	[[ -n $2 ]] || fail "every text contains an empty part" || return
	[[ $1 == *"$2"* ]] || fail "'$2' is not in: $1"
}

# lacks TEXT PART, for a text that is known to be whole, such as $output after 'run -0'.
lacks() {
	[[ -n $1 ]] || fail "an empty text lacks everything; use output_lacks" || return
	[[ $1 != *"$2"* ]] || fail "'$2' is in: $1"
}

# output_of COMMAND...: runs it, and fails if any part of a function's last pipeline does. Bash
# ignores 'set -e' here, so a function of several steps must return at the first that fails.
output_of() {
	local -
	set -o pipefail
	(($#)) || fail "there is no command to run" || return
	"$@" || fail "failed with status $?: $*"
}

# prints_nothing COMMAND...
prints_nothing() {
	local printed
	printed=$(output_of "$@") || return
	[[ -z $printed ]] || fail "expected nothing from '$*', got: $printed"
}

# output_lacks PART COMMAND...
output_lacks() {
	local printed
	printed=$(output_of "${@:2}") || return
	[[ $printed != *"$1"* ]] || fail "'$1' is in the output of '${*:2}': $printed"
}

# matches GREP-ARGUMENT...: as grep, but finding nothing is no failure. A missing file still is.
matches() {
	grep "$@" || (($? == 1))
}

# json_has JQ-FILTER COMMAND... In a pipe, 'jq -e' 1.6 would take no input at all for true.
json_has() {
	local printed
	printed=$(output_of "${@:2}") || return
	[[ -n $printed ]] && jq -e "$1" <<<"$printed" >/dev/null
}
