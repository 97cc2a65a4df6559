#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Time in which data was due and none came counts in the rate, and is reported as a stall.
#
# suite: ci
# tests: the tool
# clock: instructions

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

# rate_is_over MILLISECONDS   the receiver's rate is that of the witness's PACKETS
rate_is_over()
{
	local rate=$((PACKETS * 8000 * 1000 / $1))

	load_json r "$TMP/command.out"
	expect r receiver.datagrams="$PACKETS"
	timed expect r receiver.bits_per_second=$((rate * 99 / 100))..$((rate * 101 / 100))
}

# stalled FROM MILLISECONDS   to within 10 ms, and the gap between two sends
stalled()
{
	expect r limit.cause=stall
	timed expect r longest_stall_ns=$((($2 - 10) * 1000000))..$((($2 + 10) * 1000000)) \
		stall_start_ns=$((($1 > 20 ? $1 - 20 : 0) * 1000000))..$((($1 + 20) * 1000000))
}

# udp_is_dropped FIRST LAST   of 200 datagrams in 2 s
udp_is_dropped()
{
	rules "$B" "$TEST_DATA @th,96,32 $1-$2 drop" "$TEST_DATA counter name seen"
	exits 3 'missed min-rate' client "netns:$B" -J -u -l 1000 -b 800k -t 2 --min-rate 700k
	counter "$B" seen
	rate_is_over 2000
	stalled $((10 * ($1 - 1))) $((10 * ($2 - $1 + 1)))
}

# Not even the end markers arrive.
the_link_dies_for_good()
{
	rules "$B" "$TEST_DATA @th,96,32 > 50 drop" 'meta l4proto udp @th,128,32 2 drop' \
		"$TEST_DATA counter name seen"
	exits 3 'missed max-stall 1.00 s' client "netns:$B" -J -u -l 1000 -b 800k -t 2 --max-stall 1
	counter "$B" seen
	rate_is_over 2000
	stalled 500 1500
}

one_stream_of_three_dies()
{
	rules "$B" "udp sport 7001 $TEST_DATA @th,96,32 > 50 drop"
	exits 3 'missed max-stall' client "netns:$B" -J -u -l 1000 -b 800k -t 1.5 -P 3 -B $A4:7000 \
		--max-stall 500ms
	load_json r "$TMP/command.out"
	expect r streams.{0,2}.receiver.lost=0 streams.1.receiver.longest_stall_ns=900000000..
	stalled 500 1000
}

# The token that opens the connection is let through.
tcp_starts_dead()
{
	rules "$B" 'meta l4proto tcp meta length > 200 counter name dropped drop'
	spawn command "$A" "$SOCKGEN" run "netns:$B" --engine "$ENGINE" --peer-engine "$ENGINE" -J \
		-t 3 -b 2M --min-rate 1.9M
	eventually was_dropped
	sleep 1
	inside "$B" nft flush ruleset
	ended "$PID" 3
	load_json r "$TMP/command.out"
	expect r limit.cause=stall longest_stall_ns=1000000000.. stall_start_ns=0..100000000 \
		receiver.elapsed_ns="${S[r.sender.elapsed_ns]}"
}

was_dropped()
{
	counter "$B" dropped
	((PACKETS))
}

slow_pacing_is_no_stall()
{
	exits 0 '' client "netns:$B" -J -l 1000 -b 16k -t 1.7 --max-stall 250ms "$@"
	load_json r "$TMP/command.out"
	expect r receiver.bytes=3000..4000 thresholds.0.name=max-stall
}

round_trips_stall()
{
	rules "$B" "$TEST_DATA @th,96,32 5-8 drop"
	exits 3 'missed max-stall' client "netns:$B" -J -u --rr -k 20 --reply-timeout 100ms \
		--max-stall 300ms
	load_json r "$TMP/command.out"
	expect r longest_stall_ns=400000000..
}

round_trips_die()
{
	rules "$B" "$TEST_DATA @th,96,32 > 50 drop" 'meta l4proto udp @th,128,32 2 drop'
	exits 3 'missed min-rate' client "netns:$B" -J -u --rr -l 1000 -b 800k -t 2 --min-rate 700k
	load_json r "$TMP/command.out"
	expect r receiver.datagrams=50
	timed expect r receiver.bits_per_second=190000..202000 \
		longest_stall_ns=$((${S[r.sender.elapsed_ns]} - 510000000))..$((${S[r.sender.elapsed_ns]} - 490000000))
}

a_long_request_is_no_stall()
{
	shape "$A" a0 tbf rate 4mbit burst 4k limit 1m
	exits 0 '' client "netns:$B" -J --rr -l 300k --reply-size 1 -k 2
	load_json r "$TMP/command.out"
	expect r latency.min_ns=500000000..
	timed expect r longest_stall_ns=0..60000000
}

# Without stamps, a sink has only the first gaps to tell it the pace.
an_early_outage_is_not_the_pace()
{
	rules "$B" 'meta l4proto udp meta length > 1000 numgen inc mod 1000 5-149 drop'
	exits 3 'missed max-stall' client "netns:$B" -J -u --header none -l 1000 -b 800k -t 2 \
		--max-stall 200ms
	load_json r "$TMP/command.out"
	stalled 50 1450
}

# Nothing is lost.  The bucket has enough for the greetings, but then not for a datagram.
a_start_that_is_held_back()
{
	shape "$A" a0 tbf rate 8bit burst 1050 limit 1m
	spawn command "$A" "$SOCKGEN" run "netns:$B" --engine "$ENGINE" --peer-engine "$ENGINE" -J \
		-u -l 1000 -b 800k -t 2 --max-stall 200ms
	eventually holds_packets 40
	inside "$A" tc qdisc change dev a0 root tbf rate 1gbit burst 1m limit 1m
	ended "$PID" 3
	load_json r "$TMP/command.out"
	expect r receiver.lost=0 longest_stall_ns=390000000.. stall_start_ns=0..10000000
}

holds_packets()
{
	(($(inside "$A" tc -s -j qdisc show dev a0 | jq '.[0].qlen') >= $1))
}

# A sink alone, by the sender's stamps and its end marker
a_sink_counts_a_dead_end()
{
	rules "$B" "$DATA @th,96,32 > 50 drop"
	transfer udp size=1000 rate=800k count=100
	expect rx datagrams=50 lost=50
	timed expect rx longest_stall_ns=490000000..510000000 elapsed_ns=980000000..1020000000
}

streams_that_take_turns()
{
	local turn

	spawn sink "$B" "$SOCKGEN" sink :5001 -u -P 2 --engine "$ENGINE" -i 0
	eventually listening "$B" udp 5001
	for turn in 1 2; do
		start "tx$turn" "$A" protocol=udp connect=$B4:5001 size=1000 rate=1M count=40
		finish "tx$turn"
	done
	ended "$PID" 0
	contains "the summary" "$(<"$TMP/sink.out")" "from the start of the first stream to the end of the last"
}

a_sound_link_keeps_its_own_clock()
{
	rules "$B" "$TEST_DATA counter name seen"
	exits 0 '' client "netns:$B" -J -u -l 1000 -b 80k -t 1 --min-rate 70k
	counter "$B" seen
	load_json r "$TMP/command.out"
	expect r receiver.datagrams="$PACKETS"
	timed is "the receiver has the sender's time" \
		$((${S[r.receiver.elapsed_ns]} == ${S[r.sender.elapsed_ns]})) 0
}

tcp_dies()
{
	rules "$B" 'meta l4proto tcp quota over 100 kbytes drop'
	exits 1 'no progress' client "netns:$B" -J -b 2M -t 2 --idle-timeout 2
	load_json r "$TMP/command.out"
	# If the receiver gives up first, the sender has waited for its acknowledgments until then.
	VALUE=$((${S[r.sender.elapsed_ns]} > 2000000000 ? ${S[r.sender.elapsed_ns]} : 2000000000))
	expect r receiver.bytes=1..102400 receiver.elapsed_ns=$VALUE limit.cause=stall \
		receiver.bits_per_second=$((${S[r.receiver.bytes]} * 8000000000 / VALUE)) \
		longest_stall_ns=1900000000..
}

cases=()
for name in "udp_is_dropped "{"1 150","81 130","51 200","2 200"} the_link_dies_for_good \
	one_stream_of_three_dies a_sound_link_keeps_its_own_clock tcp_dies tcp_starts_dead \
	slow_pacing_is_no_stall{," -u"} round_trips_stall round_trips_die a_long_request_is_no_stall \
	an_early_outage_is_not_the_pace a_start_that_is_held_back streams_that_take_turns; do
	cases+=("on kernel $name" "on user $name")
done
run_cases "${cases[@]}" a_sink_counts_a_dead_end
