#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# sockgen qualify catches every planted bug, and finds the shortest way to one.
#
# suite: all
# tests: the tool
# nics: testnic

# shellcheck source=lib_qualify.sh
. "$(dirname "$0")/lib_qualify.sh"

every_bug_has_a_case()
{
	loop_of testnic
	is bugs "$(printf '%s\n' "${!CATCHES[@]}" | sort | xargs)" \
		"$(cd /sys/module/testnic/parameters && echo *)"
}

# The stuck queue must not take the later cases with it.
goes_on_after_a_failure()
{
	loop_of testnic
	plant resize_no_wake
	qualifies 3 "$SOCKGEN" qualify "${LOOP[@]}" --only traffic,load-rings,load-xdp
	is failed "$(cases_that fail)" load-rings
	is passed "$(cases_that pass)" 'traffic load-xdp'
}

a_mix_is_shrunk()
{
	local repeat

	loop_of testnic
	plant mtu_warning
	qualifies 3 "$SOCKGEN" qualify "${LOOP[@]}" --seed 5 -t 120
	note "$(query '.qualification.cases[0].detail')"
	[[ $(query '.qualification.cases[0].detail') =~ at\ change\ [3-9].*again\ has\ 1 ]] ||
		fail "it was not shrunk to one change"
	repeat=$(jq -r '.qualification.cases[0].repeat' "$TMP/command.out")
	contains command "$repeat" ' --replay mtu='
	exits 3 'failed: mix' sh -c "$repeat"
}

cases=()
for bug in $(printf '%s\n' "${!CATCHES[@]}" | sort); do
	cases+=("is_caught $bug")
done
run_cases every_bug_has_a_case "${cases[@]}" goes_on_after_a_failure a_mix_is_shrunk
