#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The sockgen command's intervals on a link that is dead for a while, and its use of
# descriptors and time with the module.  host/resources.sh has the rest.
#
# shellcheck disable=SC2119 # the server needs no options here
#
# suite: ci
# tests: the tool

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"
# shellcheck source=lib_intervals.sh
. "$HERE/lib_intervals.sh"

# Which of the receiver's intervals of some length had data, as in 0011
arrivals()
{
	of_direction '[.intervals[].receiver | select(.elapsed_ns > 1e8) |
		if .bytes > 0 then 1 else .bits_per_second end] | map(tostring) | join("")' | tr -d '"'
}

# Of 300 datagrams in 3 s, only those of the middle 0.8 s arrive.
dead_at_both_ends()
{
	serve
	rules "$B" "$TEST_DATA numgen inc mod 1000 != 120-199 drop"
	exits 0 '' client $B4 -u -l 1000 -b 800k -k 300 -i 0.5 -J
	intervals_add_up
	intervals_line_up 500
	is datagrams "$(of_direction '[.receiver.datagrams, ([.intervals[].receiver.lost] | add)]')" '[80,220]'
	[[ $(arrivals) =~ ^00+11+0+$ ]] || fail "intervals with data: $(arrivals)"
}

# Its one segment gets through at the fifth try.
tcp_is_dead_at_the_start()
{
	serve
	rules "$B" 'tcp dport 5302-5365 meta length > 500 numgen inc mod 1000 < 4 drop'
	exits 0 '' client $B4 -n 1000 -i 0.25
	lines_follow_on
	[[ $(grep -m 1 'bit/s' "$TMP/command.out") =~ ^\ +0\.00-.*\ 0\ bit/s ]] ||
		fail "the first line is not empty: $(<"$TMP/command.out")"
}

round_trips_have_a_line_for_each_time()
{
	serve
	exits 0 '' client $B4 --rr -b 10k -t 1
	lines_follow_on
	is lines "$(grep -c 'round trips/s' "$TMP/command.out")" 1
}

# One after another, at 300 ms each, they would take 12 s.
senders_on_a_dead_path_stop_together()
{
	local i names=()

	start rx "$B" role=sink listen=:5001 persist=1
	rules "$B" 'tcp dport 5001 meta length > 500 drop'
	for ((i = 0; i < 40; i++)); do
		names+=("test$$-tx$i")
		flow tx$i "$A" connect=$B4:5001 duration=600 size=1000 rate=8k
	done
	for ((i = 0; i < 40; i++)); do
		put tx$i control=start
	done
	eventually has_reached tx39 bytes 1
	promptly 3000 "$SOCKGEN" stop "${names[@]}"
	for ((i = 0; i < 40; i++)); do
		sample tx$i
		expect tx$i end_reason=stopped acked_bytes=0
	done
}

root_raises_the_file_limit()
{
	ulimit -n 64
	TARGET=netns:$B measure -u -P 100 -l 100 -k 100 --rate 1M
	expect r sender.streams=100 receiver.datagrams=100
}

closed_standard_descriptors()
{
	client "netns:$B" -b 1M -t 0.3 -i 0.1 --save "$TMP/closed.json" <&- >&- 2>&-
	is status $? 0
	is complete "$(jq '.runs[0].complete' "$TMP/closed.json")" true
}

run_cases 'on kernel dead_at_both_ends' 'on user dead_at_both_ends' \
	'on kernel tcp_is_dead_at_the_start' 'on user tcp_is_dead_at_the_start' \
	round_trips_have_a_line_for_each_time senders_on_a_dead_path_stop_together \
	root_raises_the_file_limit closed_standard_descriptors
