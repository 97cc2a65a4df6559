#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Pipelined requests: depth through configfs, against plain peers, and on each engine.
#
# shellcheck disable=SC2119 # the server needs no options here
#
# suite: all

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

# A peer that never answers gets as many requests as the depth, and no more.
the_depth_is_what_is_on_the_wire()
{
	rules "$B" "$DATA counter name seen drop"
	start tx "$A" protocol=udp role=request connect=$B4:5001 depth=16 streams=2 \
		reply_timeout=100 duration=forever idle_timeout=1
	fails tx 'no progress'
	counter "$B" seen
	is "requests on the wire" "$PACKETS" 32
	expect tx transactions=0 p50_ns=absent
}

a_silent_tcp_peer_gets_the_depth()
{
	spawn socat "$B" socat -u TCP-LISTEN:5001 "CREATE:$TMP/requests"
	eventually listening "$B" tcp 5001
	start tx "$A" role=request connect=$B4:5001 depth=16 size=100 idle_timeout=2
	fails tx 'no progress'
	is "bytes that the peer read" "$(wc -c <"$TMP/requests")" 1600
}

# through_configfs PROTOCOL   at depth 1, these would take 20 s
through_configfs()
{
	local both=(protocol="$1" size=100 reply_size=1000 verify=1 payload=unique depth=16)

	need "$1"
	netem delay 50ms
	start rx "$B" "${both[@]}" role=reply listen=:5001
	start tx "$A" "${both[@]}" role=request connect=$B4:5001 count=400 reply_timeout=20
	finish tx rx
	expect tx transactions=400 reply_bytes=400000 corrupt=0 min_ns=50000000.. \
		elapsed_ns=1250000000..10000000000
	expect rx transactions=400 bytes=40000 corrupt=0
}

# An echo writes back at once, and stops reading when it cannot.
large_requests_to_an_echo()
{
	spawn socat "$B" socat -b 4096 TCP-LISTEN:5001,sndbuf=16384,rcvbuf=16384 PIPE
	eventually listening "$B" tcp 5001
	start tx "$A" role=request connect=$B4:5001 size=1M depth="$1" count=4 sndbuf=16k rcvbuf=16k \
		verify=1
	finish tx
	expect tx transactions=4 reply_bytes=4194304 corrupt=0
}

# Together they would not fit the send buffer, which SCTP requires of a message.
each_sctp_request_is_a_message()
{
	local both=(protocol=sctp size=4000 depth=16 sndbuf=8k verify=1)

	need sctp
	start rx "$B" "${both[@]}" role=reply listen=:5001
	start tx "$A" "${both[@]}" role=request connect=$B4:5001 count=100
	finish tx rx
	expect tx transactions=100 corrupt=0
	is "messages that B's stack reassembled" \
		"$(inside "$B" sed -n 's/^SctpReasmUsrMsgs[[:space:]]*//p' /proc/net/sctp/snmp)" 100
}

depth_is_refused_without_round_trips()
{
	flow tx "$A" connect=$B4:5001 depth=2
	refused tx control=start 'Invalid argument' 'depth is for round trips'
	refused tx depth=1025 'out of range' 1024
}

stopped()
{
	promptly 1000 put tx control=stop
	finish tx
	expect tx end_reason=stopped
}

removed()
{
	promptly 1000 remove tx
}

started_again()
{
	stopped
	put rx control=stop control=start
	put tx count=20 control=start
	finish tx
	expect tx transactions=20
}

link_down()
{
	configure "$A" <<<'link set a0 down'
	fails tx "$B4:5001"
}

device_deleted()
{
	configure "$A" <<<'link delete a0'
	fails tx "$B4:5001"
}

replier_removed()
{
	remove rx
	fails tx "$B4:5001"
}

# with_requests_outstanding PROTOCOL EVENT
with_requests_outstanding()
{
	local both=(protocol="$1" depth=8 size=1000 idle_timeout=$((1 + SLOWER)))

	need "$1"
	netem delay 50ms
	start rx "$B" "${both[@]}" role=reply listen=:5001
	start tx "$A" "${both[@]}" role=request connect=$B4:5001 duration=forever reply_timeout=100
	eventually has_reached tx transactions 20
	"$2"
	[[ $2 == removed ]] || expect tx transactions=20.. min_ns=50000000..
	nothing_is_reserved_after_removal
}

# with_the_tool PROTOCOL OPTION...
with_the_tool()
{
	serve
	measure --rr --protocol "$1" --depth 16 -t 0.5 --reply-timeout 5 --verify "${@:2}"
	expect r latency.transactions=17.. receiver.transactions="${S[r.latency.transactions]}" \
		sender.corrupt=0 receiver.corrupt=0
}

large_messages_do_not_deadlock()
{
	serve
	measure --rr -l "$1" --reply-size "$2" --depth 8 -k 20 -w 32k --verify
	expect r latency.transactions=20 receiver.bytes=$((20 * $1)) sender.reply_bytes=$((20 * $2)) \
		sender.corrupt=0 receiver.corrupt=0
}

# They are more than a send buffer holds, and than the default receive buffer.
large_datagram_replies_wait_for_room()
{
	serve
	slow_link "$B" b0 20mbit
	measure --rr -u --reply-size 8000 --depth 64 -k 200 --reply-timeout 10
	expect r latency.transactions=200 sender.lost=0
}

lost_and_reordered_datagrams()
{
	serve
	netem delay 20ms reorder 25%
	rules "$B" "$TEST_DATA @th,96,32 { 1, 50 } drop"
	rules "$A" "$TEST_DATA @th,96,32 100 drop" "$TEST_DATA counter name seen"
	measure --rr -u -k 300 --depth 8 --reply-timeout 2
	counter "$A" seen
	expect r latency.transactions="$PACKETS" latency.transactions=297 sender.lost=3 \
		receiver.transactions=298 sender.reordered=1.. sender.late=0
}

# With Nagle's algorithm, each request would wait for the reply to the one before.
paced_requests_do_not_wait_for_each_other()
{
	need "$1"
	serve
	netem delay 200ms
	measure --protocol "$1" --rr -b 50pps --depth 64 -k 50
	expect r latency.transactions=50 latency.min_ns=200000000..
	on_slow_machine "the machine is slow" expect r latency.p50_ns=0..250000000
}

cases=()
for engine in kernel user; do
	cases+=("on $engine with_the_tool tcp -O 0.2" "on $engine with_the_tool udp -R -P 2"
		"on $engine large_messages_do_not_deadlock "{"300000 1000000","10 500000"}
		"on $engine large_datagram_replies_wait_for_room" "on $engine lost_and_reordered_datagrams"
		"on $engine paced_requests_do_not_wait_for_each_other "{tcp,mptcp,sctp})
done
run_cases the_depth_is_what_is_on_the_wire a_silent_tcp_peer_gets_the_depth \
	"through_configfs "{tcp,udp,dccp,mptcp,sctp} "large_requests_to_an_echo "{1,4} \
	each_sctp_request_is_a_message depth_is_refused_without_round_trips "${cases[@]}" \
	"with_requests_outstanding "{tcp,udp,dccp}" "{stopped,removed,started_again} \
	"with_requests_outstanding "{tcp,udp}" "{link_down,device_deleted,replier_removed}
