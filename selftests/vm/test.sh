#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: test.sh SUITE...
#
# A suite is "unit", "local" for the scripts in ../host, or the name or tree of a kernel to
# run the selftests on.  "numa-KERNEL" runs numa.sh in a guest with two nodes, and
# "isolated-KERNEL" runs isolated.sh in one with an isolated CPU.  "icount-KERNEL"
# runs the scripts that are marked for a clock that the host cannot disturb; the
# newest stock kernel brings that suite with it, and leaves those scripts to it.
#
# DEPTH is quick, ci or all, and each adds the scripts that are marked for it; TESTS
# names scripts instead.  The last line counts the cases of all suites.
set -u

here=$(dirname "$(realpath "$0")")
build=$here/../../build
passed=0 failed=0 skipped=0
export FOR_TESTS=1

case ${DEPTH:=all} in
quick) left_out='# suite: (ci|all)' ;;
ci) left_out='# suite: all' ;;
all) left_out='# suite: none' ;;
*) echo "DEPTH is '$DEPTH'; it can be quick, ci or all" >&2 && exit 2 ;;
esac
for test in ${TESTS-}; do
	[[ -x $here/../$test ]] || { echo "TESTS names '$test', which is not in selftests" >&2 && exit 2; }
done

# To the tool, 6.1 and rt are the same as 6.12.  In CI, 6.1 gets only the quick scripts.
tests_for()
(
	cd "$here/.." || exit
	[[ $1 != 6.1 && $1 != rt ]] || left_out+='|# tests: the tool'
	[[ $1 != 6.1 || $DEPTH != ci ]] || left_out+='|# suite: ci'
	for test in ${TESTS:-*.sh host/*.sh}; do
		case $test in
		lib*.sh | host/lib*.sh) continue ;;
		host/*) [[ $1 == local ]] ;;
		numa.sh) [[ $1 == numa-* ]] ;;
		isolated.sh) [[ $1 == isolated-* ]] ;;
		*) [[ $1 != local && $1 != numa-* && $1 != isolated-* ]] ;;
		esac || continue
		if grep -qx '# clock: instructions' "$test"; then
			[[ $1 != "$newest" ]]
		else
			[[ $1 != icount-* ]]
		fi || continue
		[[ ! ${TESTS-} ]] && grep -qxE "$left_out" "$test" || echo "$test"
	done
)

# run_suite SUITE TEST...
run_suite()
{
	case $1 in
	unit)
		CMOCKA_MESSAGE_OUTPUT=TAP "$build/unit/unit" 2>&1 | sed -u 's/^/  /'
		return "${PIPESTATUS[0]}"
		;;
	local) "$here/../run" "${@:2}" ;;
	numa-*) NUMA=1 NICS=e1000 "$here/run.sh" "${1#numa-}" selftests/run numa.sh ;;
	icount-*) ICOUNT=1 ACCEL=tcg "$here/run.sh" "${1#icount-}" selftests/run "${@:2}" ;;
	isolated-*) BOOT=isolcpus=1 "$here/run.sh" "${1#isolated-}" selftests/run isolated.sh ;;
	*)
		NICS=$(cd "$here/.." && sed -n 's/^# nics: //p' "${@:2}" | tr ' ' '\n' | sort -u | xargs) \
			WITH_RELEASE=$([[ " $* " != *" release.sh "* ]] || echo 1) \
			TIME_LIMIT=${TIME_LIMIT:-$((900 * $#))} \
			"$here/run.sh" "$1" selftests/run "${@:2}"
		;;
	esac
}

newest=$("$here/kernel.sh" --stock)
newest=${newest##* }
[[ " $* " != *" $newest "* ]] || set -- "$@" "icount-$newest"

mkdir -p "$build"
for suite; do
	mapfile -t tests < <(tests_for "$suite")
	[[ $suite != unit || ! ${TESTS-} ]] || continue
	((${#tests[@]})) || continue
	log=$build/test-${suite//\//_}.log
	echo "# $suite"
	run_suite "$suite" "${tests[@]}" | tee "$log"
	status=${PIPESTATUS[0]}

	# Where the guest had to start again, only its last attempt counts.
	restart=$(grep -n '^# The emulator' "$log" | tail -n 1)
	[[ ! $restart ]] || sed -i "1,${restart%%:*}d" "$log"
	skips=$(grep -cE '^  ok .* # (SKIP|XFAIL)' "$log")
	passes=$(($(grep -c '^  ok ' "$log") - skips))
	failures=$(grep -c '^  not ok ' "$log")
	if ((!failures && (status || !passes))); then
		echo "# $suite failed as a whole: exit status $status, $passes cases passed"
		failures=1
	fi
	((passed += passes, failed += failures, skipped += skips))
done
echo "$passed passed, $failed failed, $skipped skipped"
((passed && !failed))
