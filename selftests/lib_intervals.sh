#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Checks on the intervals of the last command's first direction, for lib_tool.sh's users.

# of_direction FILTER
of_direction()
{
	jq -c "select(.runs).runs[0].directions[0] | $1" "$TMP/command.out"
}

# Each end's intervals begin at 0, leave no gap, and add up to its total.
intervals_add_up()
{
	# shellcheck disable=SC2016 # jq's variables
	is "gaps, and bytes that no interval has" "$(of_direction '[. as $all |
		("sender", "receiver") as $side | select(.[$side]) | [.intervals[][$side] | values] |
		(map(.start_ns) | .[1:]) == (map(.start_ns + .elapsed_ns) | .[:-1]) and
		.[0].start_ns == 0 and (map(.bytes) | add) == $all[$side].bytes] | unique')" '[true]'
}

# intervals_line_up PERIOD-MS   both ends' halves of each begin in the same period
intervals_line_up()
{
	is "intervals whose halves are of different times" "$(of_direction "[.intervals[] |
		select(.sender and .receiver) | map(.start_ns / $1e6 | floor) |
		select(.[0] != .[1])]")" '[]'
}

# In text, no line begins before the last one has ended.
lines_follow_on()
{
	local lines

	lines=$(sed -nE 's/^ +([0-9.]+)-([0-9.]+) s .*/\1 \2/p' "$TMP/command.out")
	[[ $lines ]] || fail "there is no interval in: $(<"$TMP/command.out")"
	awk '$1 < end { exit 1 } { end = $2 }' <<<"$lines" || fail "lines overlap: $lines"
}
