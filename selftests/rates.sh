#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The rates that the tool reports, against those of a shaper and of its own schedule.
#
# suite: ci
# tests: the tool
# clock: instructions

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

TARGET=netns:$B

# Of the link's 1500 kbit/s, 1458 are payload.
the_headline_is_what_arrived()
{
	netem rate 1500kbit limit 20
	exits 0 '' client "$TARGET" -u -t 1.5
	[[ $(<"$TMP/command.out") =~ :\ ([0-9.]+\ [kM])bit/s\ received.*sender\ \(offered\) ]] ||
		fail "$(<"$TMP/command.out")"
	timed is "the headline" "${BASH_REMATCH[1]}" "1.46 M"
	contains output "$(<"$TMP/command.out")" 'refused by the local queue'
}

# Of the link's 5 Mbit/s, 4.86 are payload, and its bucket starts with 8 KiB.
a_rate_that_the_link_cannot_carry()
{
	slow_link "$A" a0 5mbit
	measure -u -b 10M -t 2
	timed expect r {sender,receiver}.bits_per_second=4800000..4920000
	within "bytes sent and stalled" $((${S[r.sender.bytes]} + ${S[r.sender.stalled_ns]} / 800)) \
		$((2500000 - 1472)) $((2500000 + 1472))
}

ten_kilobits_are_spread_out()
{
	measure -b 10k -t 2 -i 0.5
	timed expect r receiver.bytes=2500 intervals.1.receiver.bytes=561..689
	measure -u -b 10k -t 2 -i 0.25
	expect r receiver.bytes=2944 intervals.2.receiver.{bytes,bits_per_second}=0
	timed expect r sender.elapsed_ns=2000000000..2010000000
}

a_megabit_is_a_million_bits()
{
	measure -u -b 1M -l 1250 -t 1
	timed expect r sender.datagrams=100
	measure -b 1.5M -n 1
	expect r settings.rate=1500000
	measure -b 1Mi -n 1
	expect r settings.rate=1048576
	exits 2 "'1Mx' is not a rate" client "$TARGET" -b 1Mx
}

each_direction_has_its_own_figures()
{
	slow_link "$A" a0 2mbit
	slow_link "$B" b0 10mbit
	measure --bidir -u -t 1
	expect r reverse=false directions.0.reverse=true receiver.bits_per_second=1..2020000
	timed expect r receiver.bits_per_second=1900000.. \
		directions.0.receiver.bits_per_second=9500000..9820000
	is "repeated keys" "$(jq -c --stream 'select(length == 2) | .[0]' "$TMP/command.out" | sort | uniq -d)" ""
}

cases=()
for name in the_headline_is_what_arrived a_rate_that_the_link_cannot_carry \
	ten_kilobits_are_spread_out a_megabit_is_a_million_bits each_direction_has_its_own_figures; do
	cases+=("on kernel $name" "on user $name")
done
run_cases "${cases[@]}"
