# shellcheck shell=bash
# What the random runs share. They leave their cluster's folder behind if they fail.

SOAK_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
lab=$SOAK_DIR/../../lab
# shellcheck source=tests/lab/base.sh
. "$SOAK_DIR/../lab/base.sh"
# shellcheck source=tests/jobs/jobs.sh
. "$SOAK_DIR/../jobs/jobs.sh"
# shellcheck source=tests/jobs/checks.sh
. "$SOAK_DIR/../jobs/checks.sh"

end_soak() {
	local status=$?
	"$lab" down
	if ((status == 0)); then rm -rf "$LAB_DIR"; else say "The logs are in $LAB_DIR"; fi
}

# start_soak [UP OPTION...], after new_soak_dir if the options need the folder.
start_soak() {
	[[ -n ${SOAKING:-} ]] || new_soak_dir
	"$lab" up --slurm-conf "$PROMPT_SCHEDULING" "$@"
	eval "$("$lab" env)"
}

new_soak_dir() {
	LAB_DIR=$(mktemp -d "${TMPDIR:-/tmp}/nvl72-soak.XXXXXX")
	SOAKING=1
	export LAB_DIR
	trap end_soak EXIT
}
