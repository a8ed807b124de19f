#!/usr/bin/env bats
# The short form of tests/soak/everything.py; docs/testing.md has the long one.

load helpers

@test "faults of every kind with every feature on, while daemons crash" {
	"$ROOT/tests/soak/everything.py" 15 1
}
