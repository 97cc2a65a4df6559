#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Pacing.  A stalled machine sends less, and must say by how much.
#
# clock: instructions

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# stall_explains BITS-PER-SECOND MILLISECONDS CALL-BYTES   what is missing, and no more
stall_explains()
{
	local wanted=$(($1 * $2 / 8000)) stalled=$(($1 * (${S[tx.stalled_ns]} / 1000) / 8000000))
	local bytes=${S[tx.bytes]}

	# The stall is the worst stream's, so the others may have sent more.
	within "bytes sent and stalled" $((bytes + stalled)) $((wanted - $3)) \
		$((wanted + $3 + stalled - stalled / ${S[tx.streams]}))
}

# keeps_to BITS-PER-SECOND MILLISECONDS CALL-BYTES
keeps_to()
{
	local wanted=$(($1 * $2 / 8000))

	expect tx end_reason=duration
	expect rx bytes="${S[tx.bytes]}"
	stall_explains "$@"
	timed expect tx stalled_ns=0 bytes=$((wanted - $3))..$wanted
}

a_megabit_is_a_million_bits()
{
	rules "$B" "$DATA counter name seen"
	transfer udp rate=1M size=1250 duration=2
	keeps_to 1000000 2000 1250
	counter "$B" seen
	expect tx datagrams="$PACKETS"
}

packets_per_second()
{
	transfer "$1" rate=$((500 / SLOWER))pps size=200 duration=1
	keeps_to $((800000 / SLOWER)) 1000 200
}

the_rate_is_for_the_whole_flow()
{
	transfer "$1" rate=$((4000 / SLOWER))k size=500 duration=1 streams=8 -- streams=8
	keeps_to $((4000000 / SLOWER)) 1000 4000
}

with_gso()
{
	transfer udp rate=40M gso=auto size=1000 duration=1 -- rcvbuf=32M gro=on
	keeps_to 40000000 1000 5000
	expect tx gso_segments=5
}

# The sink is sampled all along: it is never ahead of the schedule, and sees
# the bytes come in many small steps.
smooth_at_ten_kilobits()
{
	local began steps=0 last=0

	start rx "$B" protocol="$1" role=sink listen=:5001
	flow tx "$A" protocol="$1" connect=$B4:5001 rate=10k duration=3 size="$2"
	tick
	began=$NOW
	put tx control=start
	until is_in tx 'done|failed'; do
		sample rx
		tick
		expect rx bytes="0..$(((NOW - began) * 10 / 8 + 125))"
		((steps += ${S[rx.bytes]} > last, last = ${S[rx.bytes]}))
		sleep 0.05
	done
	finish tx rx
	keeps_to 10000 3000 125
	timed within "steps" $steps 24 60
}

a_rate_past_32_bits_does_not_wrap()
{
	local bytes=$(((100 << 20) / SLOWER))

	transfer tcp rate=34.4G bytes=$bytes
	expect tx bytes=$bytes size=262144 elapsed_ns=$((bytes * 80 / 344))..
	# Wrapped, it would be 40 Mbit/s, or 200 ns a byte.
	on_slow_machine "it is no faster than a wrapped rate" expect tx elapsed_ns=0..$((150 * bytes))
}

# The link carries 2.5 MB in frames of 1042 bytes.  The send buffer's content comes on top.
a_slower_path_shows_as_stalled()
{
	shape "$A" a0 tbf rate $((10 / SLOWER))mbit burst 4k limit 10m
	transfer udp rate=$((20 / SLOWER))M duration=$((2 * SLOWER)) size=1000
	expect rx bytes="${S[tx.bytes]}" lost=0
	stall_explains $((20000000 / SLOWER)) $((2000 * SLOWER)) 1000
	timed expect tx bytes=2399000..$((2404000 + ${S[tx.sndbuf]}))
}

a_slow_flow_is_not_idle()
{
	transfer tcp rate=2pps size=10 count=3 idle_timeout=300ms
	expect tx acked_bytes=30 elapsed_ns=1500000000..
}

both_ends_with_one_duration()
{
	start rx "$B" role=sink listen=:5001 duration=900ms
	start tx "$A" connect=$B4:5001 rate=8k size=700 duration=1s
	finish rx tx
	expect rx bytes=700
	expect tx acked_bytes=700
}

run_cases both_ends_with_one_duration a_megabit_is_a_million_bits "packets_per_second udp" "packets_per_second dccp" \
	"the_rate_is_for_the_whole_flow tcp" "the_rate_is_for_the_whole_flow udp" with_gso \
	"smooth_at_ten_kilobits tcp auto" "smooth_at_ten_kilobits udp 125" \
	a_rate_past_32_bits_does_not_wrap a_slower_path_shows_as_stalled a_slow_flow_is_not_idle
