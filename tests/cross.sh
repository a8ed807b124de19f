#!/usr/bin/env bash
# Compiles all of the product for arm64, where char is unsigned. Run './lab build' first.
# The libraries' headers are this machine's, and nothing is linked; './lab test site' runs it all.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tests/lab/base.sh
. tests/lab/base.sh

locate_slurm
# With macros tracked, gcc 12 excuses a call without a declaration if one of Slurm's macros makes it.
find common plugins tools -name '*.c' | xargs -P "$(nproc)" -I{} \
	aarch64-linux-gnu-gcc -c -o /dev/null -std=gnu11 -Wall -Wextra -Werror -ftrack-macro-expansion=0 -D_GNU_SOURCE -DNVL72_VERSION='""' \
	-DYAML_PLUGIN_DIR='""' -I. -isystem "$SLURM_SOURCE" -idirafter "/usr/include/$(gcc -print-multiarch)" {}
