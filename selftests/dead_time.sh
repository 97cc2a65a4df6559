#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The rate is the whole run's: time in which data was due and none came counts.
#
# suite: ci
# tests: the tool

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

# rate_is_over MILLISECONDS   the receiver's rate is that of the witness's PACKETS
rate_is_over()
{
	local rate=$((PACKETS * 8000 * 1000 / $1))

	load_json r "$TMP/command.out"
	expect r receiver.datagrams="$PACKETS"
	on_slow_machine "the sender overran its time" \
		expect r receiver.bits_per_second=$((rate * 95 / 100))..$((rate * 101 / 100))
}

# udp_is_dropped SEQUENCE-MATCH   of 200 datagrams in 2 s
udp_is_dropped()
{
	rules "$B" "$TEST_DATA @th,96,32 $1 drop" "$TEST_DATA counter name seen"
	exits 3 'missed min-rate' client "netns:$B" -J -u -l 1000 -b 800k -t 2 --min-rate 700k
	counter "$B" seen
	rate_is_over 2000
}

a_sound_link_keeps_its_own_clock()
{
	rules "$B" "$TEST_DATA counter name seen"
	exits 0 '' client "netns:$B" -J -u -l 1000 -b 80k -t 1 --min-rate 70k
	counter "$B" seen
	load_json r "$TMP/command.out"
	expect r receiver.datagrams="$PACKETS"
	on_slow_machine "the ends' clocks drifted apart" \
		is "the receiver has the sender's time" \
		$((${S[r.receiver.elapsed_ns]} == ${S[r.sender.elapsed_ns]})) 0
}

tcp_dies()
{
	rules "$B" 'meta l4proto tcp quota over 100 kbytes drop'
	exits 1 'no progress' client "netns:$B" -J -b 2M -t 2 --idle-timeout 2
	load_json r "$TMP/command.out"
	expect r receiver.bytes=1..102400 receiver.elapsed_ns=2000000000 \
		receiver.bits_per_second=$((${S[r.receiver.bytes]} * 4))
}

cases=()
for name in "udp_is_dropped "{'>50','<=150'} a_sound_link_keeps_its_own_clock tcp_dies; do
	cases+=("on kernel $name" "on user $name")
done
run_cases "${cases[@]}"
