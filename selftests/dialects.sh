#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The dialects on the kernel engine, against real programs.  Debian has no ttcp,
# nttcp or lmbench, so those, and the newest iperf3, come from the folder $PEERS.
#
# suite: ci
# tests: the tool

# shellcheck source=lib_dialects.sh
. "$(dirname "$0")/lib_dialects.sh"

# drop_every N LENGTH   of the datagrams of that payload that reach B, the last included
drop_every()
{
	rules "$B" "udp length $(($2 + 8)) numgen inc mod $1 == $(($1 - 1)) counter name dropped drop"
}

iperf3_loss_is_the_witnesses()
{
	drop_every 10 1000
	iperf3_pair ours "$1" -u -k 200 -l 1000 -b 4M
	counter "$B" dropped
	holds ".end.sum.lost_packets == $PACKETS" '.end.sum.lost_packets >= 20' \
		".end.sum_received.bytes == .end.sum_sent.bytes - $PACKETS * 1000"
}

iperf3_ends_when_reverse_datagrams_are_lost()
{
	rules "$A" 'udp length 1008 numgen inc mod 10 == 4 counter name dropped drop'
	iperf3_pair "$1" ours -u -R -k 100 -l 1000 -b 2M
	holds '.end.sum.lost_packets | . == 10 or . == 11' '.end.sum_received.bytes >= 90000'
}

# iperf3's own server stops counting at the client's last write.
iperf3_waits_for_data_in_flight()
{
	netem rate 10mbit delay 50ms
	iperf3_pair ours debian -n 1M
	holds '.end.sum_received.bytes == .end.sum_sent.bytes' '.end.sum_received.bits_per_second < 10e6'
	iperf3_pair debian ours -n 1M
	holds '.end.sum_sent.bytes == 1048576' '.end.sum_sent.bits_per_second < 10e6'
}

iperf3_options_reach_the_wire()
{
	rules "$B" 'ip6 dscp 8 tcp sport 7001 tcp flags syn tcp option maxseg size 900 counter name seen'
	FAR=2001:db8::2 iperf3_pair debian ours -6 -n 1M -S 0x20 -M 900 --cport 7001 -B 2001:db8::1
	counter "$B" seen
	is "SYNs with that class, port and MSS" "$PACKETS" 1
}

# The kernel engine at both ends
iperf3_marks_and_labels()
{
	rules "$B" 'ip6 dscp ef ip6 flowlabel 0x1234 meta l4proto tcp counter name seen'
	FAR=2001:db8::2 iperf3_pair ours ours -n 1M --dscp EF -L 0x1234 -A 0,0
	counter "$B" seen
	within "bytes with that class and label" "$OCTETS" 1048576 2000000
}

iperf3_sends_gso_packets()
{
	rules "$B" 'meta l4proto udp meta length > 2000 counter name seen'
	iperf3_pair ours ours -u --gsro -k 1000 -l 1000 -b 20M
	holds '.end.sum_received.bytes == 1000000' '.end.sum.lost_packets == 0'
	counter "$B" seen
	within "GSO packets" "$PACKETS" 1 500
}

iperf3_gives_unacknowledged_data_up()
{
	server ours iperf3 tcp -s -1 -p "$PORT"
	rules "$B" 'tcp sport 7001 meta length > 500 drop'
	call 1 ours iperf3 -c "$FAR" -p "$PORT" --cport 7001 -t 20 --snd-timeout 500
	contains "the message" "$ERR" 'timed out'
}

iperf3_gives_a_vanished_client_up()
{
	server ours iperf3 tcp -s -p "$PORT"
	spawn client "$A" iperf3 -c "$FAR" -p "$PORT" -u -R -t 3000 --forceflush
	eventually grep -q bits/sec "$TMP/client.out"
	rules "$B" drop
	kill -KILL "$PID"
	PATIENCE=$((PATIENCE + 30)) eventually grep -q 'test #2' "$TMP/server.out"
	eventually no_tool_flows
	inside "$B" nft flush ruleset
	call 0 debian iperf3 -c "$FAR" -p "$PORT" -n 1M
}

has_no_connection()
{
	! inside "$A" grep -q ":$(printf %04X "$PORT") 0[^6] " /proc/net/tcp /proc/net/tcp6
}

has_load()
{
	counter "$B" seen
	((PACKETS > 1000))
}

# As drivers/net/lib/py/load.py has it
the_kernels_selftests_get_their_load()
{
	rules "$B" 'meta l4proto tcp counter name seen'
	server ours iperf3 tcp -s -1 -p "$PORT"
	spawn client "$A" "${PROGRAM[@]}" -c "$FAR" -P 16 -p "$PORT" -t 86400
	eventually has_load
	kill "$PID"
	wait
	promptly 5000 eventually has_no_connection
	eventually no_tool_flows

	server ours iperf3 tcp -s 1 -p "$PORT" --one-off -B "$FAR"
	call 0 ours iperf3 -c "$FAR" -p "$PORT" -P 1 -t 3 -J -B $A4 --reverse -b 10M
	holds '[.intervals[].sum.bits_per_second | select(. > 0)] | length >= 2'
	ended "$SERVER" 0
}

iperf2_loss_is_the_witnesses()
{
	drop_every 10 1000
	spawn server "$B" "$SOCKGEN" sink "$FAR:$PORT" -u --header iperf2 -J --engine kernel
	eventually listening "$B" udp "$PORT"
	exits 0 '' inside "$A" "$SOCKGEN" send "$FAR:$PORT" -u --header iperf2 -k 100 -l 1000 -b 2M -J
	load_json sent "$TMP/command.out"
	ended "$PID" 0
	load_json r "$TMP/server.out"
	expect r receiver.datagrams=90 receiver.lost=10 receiver.tail_unknown=0
	expect sent receiver.datagrams=90 receiver.bytes=90000 receiver.lost=10

	server debian iperf udp -s -u -p "$PORT"
	exits 0 '' inside "$A" "$SOCKGEN" send "$FAR:$PORT" -u --header iperf2 -k 100 -l 1000 -b 2M -J
	load_json sent "$TMP/command.out"
	expect sent receiver.datagrams=90 receiver.bytes=90000 receiver.lost=10
}

# All that is left of its ttcp mode is the TCP sender.
nuttcp_sends()
{
	server ours ttcp tcp -r -s
	call 0 debian nuttcp -t -l1000 -n50 -p"$PORT" "$FAR"
	served
	ttcp_said r 50000
}

ttcp_sends_a_file()
{
	head -c 1000001 /dev/urandom >"$TMP/data"
	spawn server "$B" socat -u "TCP-LISTEN:$PORT" -
	eventually listening "$B" tcp "$PORT"
	call 0 ours ttcp -t "$FAR" <"$TMP/data"
	wait
	cmp "$TMP/data" "$TMP/server.out" || fail "other bytes came"
}

ttcp_pipes_with_the_original()
{
	ENGINE=auto
	head -c 300001 /dev/urandom >"$TMP/data"
	server ours ttcp tcp -r
	call 0 peer ttcp -t "$FAR" <"$TMP/data"
	ended "$SERVER" 0
	cmp "$TMP/data" "$TMP/server.out" || fail "other bytes came"
	server peer ttcp tcp -r -s -p $((++PORT))
	call 0 ours ttcp -t -p "$PORT" "$FAR" < <(cat "$TMP/data")
	served
	ttcp_said r 300001
}

ttcp_sends_to_a_closed_port()
{
	rules "$B" 'udp length 1008 counter name seen'
	call 0 ours ttcp -t -s -u -p 9 -l 1000 -n 100 "$FAR"
	counter "$B" seen
	is "datagrams" "$PACKETS" 100
}

ttcp_over_dccp()
{
	need_dccp
	# The service code follows a Request's 16-byte header.
	rules "$B" 'dccp type request @th,128,32 0x61636d65 counter name seen'
	server ours ttcp dccp -r -cacme
	call 1 ours ttcp -t -c "$FAR"
	call 0 ours ttcp -cacme -l256 -n100 -t "$FAR"
	contains "the banner" "$OUT" "align=16384/+0, port=5001  dccp(inet)  -> $FAR"
	ttcp_said t 25600 100
	served
	ttcp_said r 25600 101
	counter "$B" seen
	is "requests with the code" "$PACKETS" 1
}

over_ipv6()
{
	FAR=2001:db8::2 "$@"
}

cases=()
for pair in {debian,peer}' ours' 'ours '{debian,peer}; do
	cases+=("iperf3_tcp $pair" "iperf3_udp $pair")
done
for pair in 'peer ours' 'ours peer'; do
	cases+=({ttcp_moves_a_pattern,nttcp_both_ways,nttcp_compares}" $pair")
	cases+=("lmbench_measures $pair "{lat_tcp,lat_udp,bw_tcp})
done
run_cases "${cases[@]}" 'iperf3_loss_is_the_witnesses '{debian,ours} \
	'iperf3_ends_when_reverse_datagrams_are_lost '{debian,peer} iperf3_waits_for_data_in_flight \
	iperf3_marks_and_labels iperf3_sends_gso_packets iperf3_gives_unacknowledged_data_up \
	iperf3_options_reach_the_wire iperf3_gives_a_vanished_client_up \
	the_kernels_selftests_get_their_load \
	{iperf2_sends,iperf2_receives}' '{tcp,udp} iperf2_loss_is_the_witnesses nuttcp_sends \
	ttcp_sends_a_file ttcp_pipes_with_the_original ttcp_sends_to_a_closed_port ttcp_over_dccp \
	'over_ipv6 '{ttcp_moves_a_pattern,nttcp_both_ways}' ours ours' \
	'over_ipv6 lmbench_measures ours ours '{lat_tcp,lat_udp,bw_tcp}
