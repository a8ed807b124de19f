#!/usr/bin/env bats
# The lint rule on who may include whom, on a copy of the source.

load helpers

setup() {
	cp -r "$ROOT"/{common,plugins,tools} "$BATS_TEST_TMPDIR"
	cd "$BATS_TEST_TMPDIR" || return
}

# refused FILE INCLUDE FINDING: the first line that the rule prints with that include added.
refused() {
	echo "#include $2" >>"$1"
	run -1 "$ROOT/tests/layers.py" .
	same "${lines[0]}" "$3"
}

@test "the tree keeps its layers" {
	run -0 "$ROOT/tests/layers.py" .
}

@test "a folder may not include one above it" {
	refused tools/srackd/jobs/runs.c '"tools/srackd/api/listings.h"' \
		"tools/srackd/jobs/runs.c: tools/srackd/jobs may not include tools/srackd/api/listings.h"
}

@test "nor one beside it" {
	refused common/power/lease.c '"common/health/xid.h"' "common/power/lease.c: common/power may not include common/health/xid.h"
}

@test "plugins and tools may not include each other" {
	refused plugins/power/agent.c '"tools/sim/run.h"' "plugins/power/agent.c: plugins/power may not include tools/sim/run.h"
}

@test "a decision may not read the clock" {
	refused common/placement/plan.c '<time.h>' "common/placement/plan.c: common/placement is pure, and may not include time.h"
}

@test "a circle within one folder is found" {
	echo '#include "common/base/diag.h"' >>common/base/alloc.c
	run -1 "$ROOT/tests/layers.py" .
	[[ $output == "a circle: "*common/base/alloc* && $output == *common/base/diag* ]] || fail "$output"
}
