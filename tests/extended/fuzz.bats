#!/usr/bin/env bats
# Each libFuzzer target for LAB_FUZZ_SECONDS, 30 by default. For longer runs, use tests/fuzz/run.sh.

bats_require_minimum_version 1.5.0

@test "no parser crashes, hangs, leaks or passes on a value out of range" {
	local fuzz=$BATS_TEST_DIRNAME/../fuzz targets
	targets=("$fuzz"/targets/*.c)
	run -0 "$fuzz/run.sh" "${LAB_FUZZ_SECONDS:-30}"
	printf '# %s\n' "${lines[@]}" >&3
	(($(grep -c ' executions, ' <<<"$output") == ${#targets[@]}))
}
