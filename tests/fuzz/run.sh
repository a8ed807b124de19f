#!/usr/bin/env bash
# run.sh SECONDS [TARGET...]: builds libFuzzer targets with ASan and UBSan, and runs each for that
# long. Without a name it runs all of tests/fuzz/targets. It fails on any finding.
#
# The programs, their corpora, logs and findings are kept in FUZZ_DIR. To repeat a finding, run
# FUZZ_DIR/TARGET/fuzzer on its file, in an empty folder.
set -euo pipefail
cd "$(dirname "$0")/../.."
LAB_ROOT=$(pwd -P)
# shellcheck source=tests/lab/base.sh
. tests/lab/base.sh
# shellcheck source=tests/lab/build.sh
. tests/lab/build.sh

[[ ${1:-} =~ ^[1-9][0-9]*$ ]] || die "usage: tests/fuzz/run.sh SECONDS [TARGET...]"
seconds=$1
shift
targets=("$@")
(($#)) || mapfile -t targets < <(basename -s .c tests/fuzz/targets/*.c)
for target in "${targets[@]}"; do
	[[ -e tests/fuzz/targets/$target.c ]] || die "tests/fuzz/targets has no $target.c"
done

install_packages clang libclang-rt-dev
locate_build
FUZZ_DIR=$(realpath -m "${FUZZ_DIR:-$BUILD_DIR/fuzz}")

build() {
	make -s -f tests/fuzz/build.mk -j"$(nproc)" OUT="$FUZZ_DIR" SLURM_SOURCE="$SLURM_SOURCE" \
		SLURM_LIBDIR="$(dirname "$(find "$SLURM_PREFIX"/lib* -name libslurmfull.so -print -quit)")" \
		"$FUZZ_DIR/$1/fuzzer"
}

# fuzz TARGET: prints its executions and the edges that they covered, or else the finding.
fuzz() {
	local home=$FUZZ_DIR/$1
	mkdir -p "$home"/{corpus,work}
	if ! env -C "$home/work" nice -n 19 "$home/fuzzer" -max_total_time="$seconds" -max_len=4096 \
		-timeout=60 -rss_limit_mb=2048 -artifact_prefix="$home/" \
		"$home/corpus" "$LAB_ROOT/tests/fuzz/seeds/$1" &>"$home/log"; then
		tail -n 60 "$home/log"
		return 1
	fi
	awk -v target="$1" '$2 == "DONE" { print target ": " substr($1, 2) " executions, " $4 " edges" }' "$home/log"
}

mkdir -p "$FUZZ_DIR"
status=0
for target in "${targets[@]}"; do
	(
		flock 9
		build "$target"
	) 9>"$FUZZ_DIR/lock"
	fuzz "$target" || status=1
done
exit $status
