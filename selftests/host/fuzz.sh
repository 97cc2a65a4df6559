#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A short, seeded run of each fuzz target.  SEED gives other inputs.
#
# suite: ci

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"

RUNS=5000

survives()
{
	local outcome

	MAKEFLAGS='' make -s -j"$(nproc)" -C "$HERE/fuzz" || fail "the targets were not built"
	outcome=$("$HERE/fuzz/run.sh" "$1" -seed="${SEED:-1}" -runs=$RUNS) || fail "$outcome"
	note "$outcome"
	read -r _ runs _ edges _ <<<"$outcome"
	is runs "$runs" $RUNS
	within edges "$edges" 20 1000000
}

seeds=("$HERE"/fuzz/seeds/*.txt)
seeds=("${seeds[@]##*/}")
seeds=("${seeds[@]%.txt}")
run_cases "${seeds[@]/#/survives }"
