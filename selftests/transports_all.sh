#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# MPTCP and SCTP: through configfs, on adopted sockets, and on each engine.
#
# suite: all
# shellcheck disable=SC2119 # the server needs no options here

# shellcheck source=lib_transports.sh
. "$(dirname "$0")/lib_transports.sh"

# peer PROTOCOL VERB...   listens in B
peer()
{
	need "$1"
	spawn peer "$B" "$PEER" "$1" listen 0.0.0.0 5001 "${@:2}"
	eventually grep -qs ready "$TMP/peer.err"
}

says_when_it_is_missing()
{
	flow f "$A" connect=$B4:5001
	if ! grep -q "^protocols.* $1" $ROOT/features; then
		refused f protocol="$1" 'Protocol not supported' "built without $1"
		return
	fi
	[[ $1 == mptcp ]] || skip "this kernel has $1"
	inside "$A" sysctl -qw net.mptcp.enabled=0
	put f protocol=mptcp
	refused f control=start 'Protocol not supported' 'net.mptcp.enabled is 0'
	exits 4 'net.mptcp.enabled is 0' inside "$A" "$SOCKGEN" send $B4:5001 --protocol mptcp
}

a_sink_copies_nothing()
{
	transfer "$1" bytes=300k
	expect rx bytes=307200 zerocopy_bytes=307200 copied_bytes=0
	put rx zerocopy=require verify=1
	refused rx control=start 'not supported' 'the protocol has no zero-copy path'
	put tx zerocopy=require
	refused tx control=start 'not supported' 'the protocol has no zero-copy path'
	put tx zerocopy=auto frags=3
	refused tx control=start 'Invalid argument' "frags does not apply to $1"
}

one_wrong_bit_is_found()
{
	peer "$1" send 1000 1-100 x101 102-200
	start rx "$A" protocol="$1" role=sink connect=$B4:5001 verify=1
	finish rx
	expect rx bytes=200000 corrupt=1 damage_offset=100999
}

a_file_arrives()
{
	need "$1"
	awk 'BEGIN { for (i = 0; i < 200000; i++) printf "%c", 32 + i % 65536 % 95 }' >"$TMP/file"
	peer "$1" receive
	start tx "$A" protocol="$1" connect=$B4:5001 file="$TMP/file"
	finish tx
	wait "$PID"
	load peer "$TMP/peer.out"
	expect peer bytes=200000 wrong=0
}

round_trips()
{
	need "$1"
	netem delay 3ms
	start rx "$B" protocol="$1" role=reply listen=:5001 size=100 reply_size=5000 verify=1 nodelay=1
	start tx "$A" protocol="$1" role=request connect=$B4:5001 size=100 reply_size=5000 verify=1 \
		nodelay=1 count=50
	finish tx rx
	expect tx transactions=50 acked_bytes=5000 reply_bytes=250000 corrupt=0 min_ns=3000000..
	expect rx transactions=50 bytes=5000 corrupt=0
}

# The owner keeps the socket, and then writes the next five bytes of the pattern itself.
an_adopted_socket()
{
	peer "$1" receive
	flow f "$B" protocol="$1" bytes=95
	inside "$A" "$PEER" "$1" connect $B4 5001 run bash -ec "echo 8 >$DIR/fds; echo start >$DIR/control
		$SOCKGEN wait $DIR; printf ' !\"#$' >&8" || fail "failed: $(<"$DIR/write_error")"
	finish f
	expect f bytes=95 acked_bytes=95
	wait "$PID"
	load peer "$TMP/peer.out"
	expect peer bytes=100 wrong=0
}

a_tcp_socket_is_not_adopted()
{
	need mptcp
	peer tcp receive
	flow f "$A" protocol=mptcp
	inside "$A" "$PEER" tcp connect $B4 5001 run bash -c "echo 8 >$DIR/fds"
	refused f control=start 'Protocol wrong type' "$FELL_BACK"
}

# Its kernel takes some, and resets the connection when it dies.  That empties the sender's queue.
a_reset_acknowledges_nothing()
{
	local peer

	peer "$1" hold
	peer=$PID
	rules "$B" 'quota over 30 kbytes drop'
	spawn tx "$A" "$SOCKGEN" send $B4:5001 --protocol "$1" --engine "$ENGINE" -n 100k -l 1000 -w 1M \
		--idle-timeout 60 -J
	eventually b_has_taken 30000
	kill -KILL "$peer"
	ended "$PID" 1
	load_json r "$TMP/tx.out"
	expect r sender.bytes=30000.. sender.acked_bytes=0..30720
	contains "the error" "${S[r.error]}" 'by peer'
}

b_has_taken()
{
	(($(device_count "$B" b0 rx bytes) > $1))
}

# The sender has little to send, so its buffer is far from full.
a_dead_path_is_a_failure()
{
	peer "$1" receive
	rules "$B" 'quota over 10 kbytes drop'
	exits 1 '' inside "$A" "$SOCKGEN" send $B4:5001 --protocol "$1" --engine "$ENGINE" -b 100k -l 500 \
		-t 20 --idle-timeout 2 -J
	load_json r "$TMP/command.out"
	contains "the error" "${S[r.error]}" 'no progress within idle_timeout'
	expect r sender.acked_bytes=1..10240 sender.bytes=10240..100000
}

# What is still queued must not be sent later.
a_stop_leaves_nothing()
{
	peer "$1" receive
	slow_link "$A" a0 50kbit
	spawn tx "$A" "$SOCKGEN" send $B4:5001 --protocol "$1" --engine "$ENGINE" -w 1M -i 0.1
	eventually has_printed tx
	kill -INT "$PID"
	ended "$PID" 1
	is "sockets left" "$(ss -N "$A" -Htn exclude time-wait; inside "$A" tail -n +2 /proc/net/sctp/assocs)" ""
}

# falls_back_at RULE   a middlebox at B removes MPTCP's option from those packets
falls_back_at()
{
	need mptcp
	serve
	rules "$B" "tcp dport 5302-5365 ${*//_/ } reset tcp option mptcp"
	exits 1 "$FELL_BACK" client $B4 --protocol mptcp -t 2 -b 1M
}

# The first subflow dies in the middle, and the second carries the rest.
outlives_a_path()
{
	two_paths
	serve
	rules "$B" 'iifname b0 tcp dport 5302-5365 quota over 100 kbytes reject with tcp reset'
	measure --protocol mptcp -n 1M -w 64k --verify
	expect r receiver.bytes=1048576 receiver.corrupt=0 sender.subflows.0.closed=true \
		sender.subflows.0.bytes=0..102400 sender.subflows.1.closed=false \
		sender.subflows.1.bytes=946176..1048576
}

subflows_are_printed()
{
	two_paths
	serve
	exits 0 '' client $B4 --protocol mptcp -t 1 -w 64k
	matches "the result" "$(<"$TMP/command.out")" \
		"subflow $A4:[0-9]+ -> $B4:5302: .*subflow $SECOND_A4:[0-9]+ -> $SECOND_B4:5302: "
}

drops_on_a_further_subflow_are_ours()
{
	two_paths
	serve
	rules "$B" 'iifname b1 meta length > 500 numgen inc mod 20 0 counter name dropped drop'
	offloads "$B" b1 gro off
	configure "$A" <<<"link set a1 gso_max_segs 1"
	measure --protocol mptcp -t 2 -w 64k
	[[ $(query '.runs[0].directions[0].receiver.facts | has("drop_reasons")') == true ]] ||
		skip "this kernel cannot trace drops"
	counter "$B" dropped
	within "dropped by nftables" "$PACKETS" 3 1000
	is "traced" "$(query '.runs[0].directions[0].receiver.facts.drop_reasons.NETFILTER_DROP')" "$PACKETS"
	expect r sender.subflows.1.retransmits="$PACKETS.."
}

a_warm_up_is_left_out()
{
	with_the_tool "$1" -O 0.3
}

round_trips_with_the_tool()
{
	need "$1"
	serve
	measure --protocol "$1" --rr -k 100 -l 200 --verify
	expect r latency.transactions=100 receiver.bytes=20000 sender.reply_bytes=20000
}

each_send_is_a_message()
{
	transfer sctp count=100 size=1000 mss=600
	expect tx calls=100 mss=600
	is "chunks" "$(sctp_count "$B" InOrderChunks)" 200
	is "messages" "$(sctp_count "$B" ReasmUsrMsgs)" 100
	put rx control=start
	put tx size=1M control=start
	fails tx "a message of 1048576 bytes does not fit SCTP's send buffer"
}

sctp_counts_retransmits()
{
	need sctp
	serve
	configure "$A" <<<"link set a0 gso_max_size 1500"
	rules "$B" 'meta l4proto sctp meta length > 1000 numgen inc mod 100 20 counter name dropped drop'
	measure --protocol sctp -k 500 -l 1452
	counter "$B" dropped
	expect r receiver.bytes=726000 sender.retransmits="$PACKETS..$((10 * PACKETS))" \
		sender.retransmits=5.. sender.mss=1452 sender.rtt_ns=absent
}

only_datagrams_are_judged_for_loss()
{
	need sctp
	need mptcp
	serve
	exits 0 '' client $B4 -J --sweep protocol=sctp,udp,mptcp -k 20 -b 1M --max-loss 0
	is thresholds "$(query '.thresholds | length')" 1
}

# An accepted socket must hold its namespace, as one that was made there does.
an_accepted_socket_holds_its_namespace()
{
	need "$1"
	start rx "$B" protocol="$1" role=sink listen=:5001
	start tx "$A" protocol="$1" connect=$B4:5001 duration=forever rate=1M
	eventually has_reached rx bytes 10000
	is "sockets that hold B" "$(inside "$B" head -n 1 /proc/net/sockstat)" "sockets: used $2"
}

cases=("exact mptcp $B6" "exact sctp $B4" a_tcp_socket_is_not_adopted subflows_are_printed
	drops_on_a_further_subflow_are_ours each_send_is_a_message "on user two_paths_add_up"
	only_datagrams_are_judged_for_loss "an_accepted_socket_holds_its_namespace sctp 2")
for protocol in mptcp sctp; do
	cases+=({says_when_it_is_missing,a_sink_copies_nothing,one_wrong_bit_is_found}" $protocol"
		{a_file_arrives,round_trips,an_adopted_socket}" $protocol" "on plain with_the_tool $protocol")
	for engine in kernel user; do
		cases+=("on $engine with_the_tool $protocol -R"
			"on $engine "{a_warm_up_is_left_out,round_trips_with_the_tool}" $protocol"
			"on $engine "{a_reset_acknowledges_nothing,a_dead_path_is_a_failure}" $protocol"
			"on $engine a_stop_leaves_nothing $protocol")
	done
done
for engine in kernel user; do
	cases+=("on $engine falls_back_at "{tcp_flags_syn,meta_length_gt_500}
		"on $engine "{outlives_a_path,sctp_counts_retransmits})
done
run_cases "${cases[@]}"
