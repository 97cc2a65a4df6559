#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# iperf3's totals and intervals behind six seconds of queue
#
# suite: all
# tests: the tool
# clock: instructions

# shellcheck source=lib_dialects.sh
. "$(dirname "$0")/lib_dialects.sh"

# slow_link SERVER-WHO CLIENT-WHO ARGUMENT...   sets TOOK, in milliseconds
slow_link()
{
	local began

	shape "$A" a0 tbf rate 512kbit burst 1540 limit 384k
	shape "$B" b0 tbf rate 512kbit burst 1540 limit 384k
	server "$1" iperf3 tcp -s -1 -B "$FAR" -p "$PORT" -J
	tick
	began=$NOW
	call 0 "$2" iperf3 -c "$FAR" -p "$PORT" -J "${@:3}"
	tick
	TOOK=$((NOW - began))
	ended "$SERVER" 0
	note "$* took $TOOK ms: $(jq -c '[.end.sum_sent.bytes, .end.sum_received.bytes,
		[.intervals[].sum.bits_per_second / 1000 | floor]]' <<<"$OUT")"
}

no_more_arrives_than_was_sent()
{
	holds '.end.sum_received.bytes > 0' '.end.sum_received.bytes <= .end.sum_sent.bytes' \
		'.end.sum_received.bits_per_second <= 512000'
}

# A packet or two may fall on either side of an interval's end.
fits_the_link()
{
	holds '.intervals | all(.sum | .bytes <= 64000 * .seconds + 3 * 2 * 1448)'
}

tcp()
{
	slow_link "$@" -P 3 -t 8
	no_more_arrives_than_was_sent
	fits_the_link
	holds '.end.sum_sent.bits_per_second <= 512000'
	[[ $3 ]] || holds '([.intervals[].sum.bytes] | add) == .end.sum_sent.bytes'
	# That is what iperf3 3.12 takes.
	timed within milliseconds "$TOOK" 8000 17000
	[[ $1 == ours ]] || return 0
	OUT=$(<"$TMP/server.out")
	no_more_arrives_than_was_sent
	fits_the_link
}

# The queue fills in the omitted part, and empties in the counted one.
udp_after_a_warm_up()
{
	slow_link ours ours -u -O 2 -t 2 -b 1M -l 1000
	no_more_arrives_than_was_sent
	holds '.end.sum_received.packets <= .end.sum_sent.packets'
}

run_cases 'tcp ours ours' 'tcp debian ours' 'tcp ours ours -R' udp_after_a_warm_up
