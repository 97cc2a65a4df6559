#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: run.sh TARGET [LIBFUZZER-FLAG...]
#
# Fuzz one target from its seeds, and print "TARGET: N runs, N edges".  After a
# fault, print the report instead, and keep the input beside the program.
set -u

here=$(dirname "$(realpath "$0")")
FUZZ=${FUZZ:-$here/../../build/fuzz/fuzz}
export FUZZ_TARGET=${1:?usage: run.sh TARGET [LIBFUZZER-FLAG...]}
export UBSAN_OPTIONS=print_stacktrace=1

work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
mkdir "$work/corpus"

# Each seed follows a line that begins with "====", and has no line ending of its own.
awk -v corpus="$work/corpus" '
	/^====/ { file = corpus "/" ++count; ending = ""; next }
	{ printf "%s%s", ending, $0 >file; ending = "\n" }' "$here/seeds/$1.txt" || exit

if ! "$FUZZ" -dict="$here/dictionary.txt" -artifact_prefix="$(dirname "$FUZZ")/$1-" -timeout=20 \
	-reload=0 "${@:2}" "$work/corpus" >"$work/log" 2>&1; then
	grep -avE '^#[0-9]+\s+(NEW|REDUCE|pulse)|NEW_FUNC' "$work/log"
	exit 1
fi
sed -nE "s/^#([0-9]+)\s+DONE +cov: ([0-9]+).*/$1: \1 runs, \2 edges/p" "$work/log" | grep .
