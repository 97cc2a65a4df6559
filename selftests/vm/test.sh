#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: test.sh SUITE...
#
# A suite is "unit", the name of a script in ../host, or the name of a kernel to
# run the selftests on; TESTS narrows those.  "numa" runs numa.sh on the last
# kernel, in a guest with two nodes.  The last line counts the cases of all suites.
set -u

here=$(dirname "$(realpath "$0")")
build=$here/../../build
passed=0 failed=0 skipped=0
last=${!#}

# A script that tests only userspace says so, and runs on the last kernel alone.
tests_for()
(
	cd "$here/.." || exit
	for test in ${TESTS:-*.sh}; do
		[[ $test != lib*.sh && ($test != numa.sh || ${TESTS-}) ]] || continue
		[[ $1 != "$last" && ! ${TESTS-} ]] && grep -qx '# kernels: newest' "$test" && continue
		echo "$test"
	done
)

run_suite()
{
	local tests

	if [[ $1 == unit ]]; then
		CMOCKA_MESSAGE_OUTPUT=TAP "$build/unit/unit" 2>&1 | sed -u 's/^/  /'
		return "${PIPESTATUS[0]}"
	fi
	if [[ -x $here/../host/$1.sh ]]; then
		"$here/../host/$1.sh" 2>&1 | sed -u 's/^/  /'
		return "${PIPESTATUS[0]}"
	fi
	if [[ $1 == numa ]]; then
		NUMA=1 NICS=e1000 "$here/run.sh" "$last" selftests/run numa.sh
		return
	fi
	mapfile -t tests < <(tests_for "$1")
	NICS=$(cd "$here/.." && sed -n 's/^# nics: //p' "${tests[@]}" | tr ' ' '\n' | sort -u | xargs) \
		TIME_LIMIT=${TIME_LIMIT:-4800} "$here/run.sh" "$1" selftests/run "${tests[@]}"
}

mkdir -p "$build"
for suite; do
	log=$build/test-$suite.log
	echo "# $suite"
	run_suite "$suite" | tee "$log"
	status=${PIPESTATUS[0]}

	# Where the guest had to start again, only its last attempt counts.
	restart=$(grep -n '^# The emulator' "$log" | tail -n 1)
	[[ ! $restart ]] || sed -i "1,${restart%%:*}d" "$log"
	skips=$(grep -c '^  ok .* # SKIP' "$log")
	passes=$(($(grep -c '^  ok ' "$log") - skips))
	failures=$(grep -c '^  not ok ' "$log")
	if ((!failures && (status || !passes))); then
		echo "# $suite failed as a whole: exit status $status, $passes cases passed"
		failures=1
	fi
	((passed += passes, failed += failures, skipped += skips))
done
echo "$passed passed, $failed failed, $skipped skipped"
((!failed))
