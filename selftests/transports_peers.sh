#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# MPTCP and SCTP against iperf3, socat and mptcpize.  An iperf3 that has --mptcp
# comes from the folder $PEERS.
#
# suite: all
# tests: the tool

# shellcheck source=lib_transports.sh
. "$(dirname "$0")/lib_transports.sh"

need_mptcpize()
{
	need mptcp
	command -v mptcpize >/dev/null || skip "mptcpize is not installed"
}

socat_under_mptcpize()
{
	need_mptcpize
	spawn socat "$B" mptcpize run socat -u TCP-LISTEN:5001 "CREATE:$TMP/got"
	eventually listening "$B" tcp 5001
	start tx "$A" protocol=mptcp connect=$B4:5001 bytes=200000
	finish tx
	wait "$PID"
	start rx "$B" protocol=mptcp role=sink listen=:5002 verify=1
	inside "$A" mptcpize run socat -u "OPEN:$TMP/got" TCP:$B4:5002
	finish rx
	expect rx bytes=200000 corrupt=0
	was_used mptcp 2
}

# A sender must throw its input away, or the peer would stop reading.
a_peer_that_echoes()
{
	local listen=(socat "SCTP-LISTEN:5001,rcvbuf=65536")

	need "$1"
	[[ $1 == sctp ]] || need_mptcpize
	[[ $1 == sctp ]] || listen=(mptcpize run socat "TCP-LISTEN:5001,rcvbuf=65536,sndbuf=65536")
	spawn socat "$B" "${listen[@]}" EXEC:cat
	eventually listening "$B" "${1#mp}" 5001
	exits 0 '' inside "$A" "$SOCKGEN" send $B4:5001 --protocol "$1" --engine "$ENGINE" -n 1M --rcvbuf 64k -J
	load_json r "$TMP/command.out"
	expect r sender.acked_bytes=1048576
}

# iperf3_with PROTOCOL SERVER-WHO CLIENT-WHO
iperf3_with()
{
	need "$1"
	iperf3_pair "$2" "$3" "--$1" -n 2M -P 2 -N
	holds '.end.sum_sent.bytes >= 2097152' '.end.sum_received.bytes > 0' \
		'.end.sum_received.bytes <= .end.sum_sent.bytes'
	[[ $2 != ours ]] || holds '.end.sum_received.bytes == .end.sum_sent.bytes'
	[[ $1 != sctp ]] || holds '.start.test_start | .protocol == "SCTP" and .blksize == 65536'
	was_used "$1" 2

	iperf3_pair "$2" "$3" "--$1" -R -t 1 -b 4M
	holds '.end.sum_received.bytes > 100000' '.end.sum_sent.bytes >= .end.sum_received.bytes'
	iperf3_pair "$2" "$3" "--$1" --bidir -t 1 -b 4M -l 5000
	holds '.end.sum_received.bytes > 100000' '.end.sum_received_bidir_reverse.bytes > 100000'
	was_used "$1" 5
}

iperf3_under_mptcpize()
{
	need_mptcpize
	spawn server "$B" mptcpize run iperf3 -s -1 -p "$PORT"
	eventually listening "$B" tcp "$PORT"
	call 0 ours iperf3 -c "$FAR" -p "$PORT" -m -n 1M -J
	holds '.end.sum_sent.bytes == 1048576' '.end.sum_sent | has("retransmits") | not'
	wait "$PID"
	was_used mptcp 1

	server ours iperf3 tcp -s -1 -m -p "$PORT" -J
	exits 0 '' inside "$A" mptcpize run iperf3 -c "$FAR" -p "$PORT" -n 1M
	served
	holds '.end.sum_received.bytes >= 1048576'
	was_used mptcp 2
}

iperf3_names_a_fallback()
{
	need mptcp
	server debian iperf3 tcp -s -1 -p "$PORT"
	call 1 ours iperf3 -c "$FAR" -p "$PORT" -m -n 1M
	contains "the client's message" "$ERR" "$FELL_BACK"
	wait "$SERVER"

	server ours iperf3 tcp -s -m -p "$PORT"
	call 1 debian iperf3 -c "$FAR" -p "$PORT" -n 1M
	eventually grep -q "$FELL_BACK" "$TMP/server.err"
}

# The same server then takes other protocols again.
iperf3_uses_two_paths()
{
	two_paths
	server ours iperf3 tcp -s -p "$PORT"
	call 0 "$1" iperf3 -c "$FAR" -p "$PORT" -m -t 3 -w 64k -J
	holds '.end.sum_received.bits_per_second | . > 3e6 and . < 4.8e6'
	eventually grep -q 'test #2' "$TMP/server.out"
	call 0 debian iperf3 -c "$FAR" -p "$PORT" -n 128k
	was_used mptcp 1
}

iperf3_sctp_options_reach_the_wire()
{
	need sctp
	configure "$A" <<<$'address add 192.0.2.7/24 dev a0\naddress add 192.0.2.8/24 dev a0'
	rules "$B" 'sctp chunk init num-outbound-streams 33 counter name seen'
	server debian iperf3 tcp -s -1 -p "$PORT"
	program ours iperf3
	spawn client "$A" "${PROGRAM[@]}" -c "$FAR" -p "$PORT" --sctp --nstreams 33 -X 192.0.2.7 \
		-X 192.0.2.8 -b 1M -t 20 -i 0.1
	eventually grep -qs bits/sec "$TMP/client.out"
	counter "$B" seen
	is "INITs with that many streams" "$PACKETS" 1
	is "the client's addresses" \
		"$(inside "$B" tail -n +2 /proc/net/sctp/remaddr | cut -d' ' -f1 | sort | xargs)" \
		'192.0.2.7 192.0.2.8'
}

cases=(socat_under_mptcpize iperf3_under_mptcpize iperf3_names_a_fallback
	iperf3_sctp_options_reach_the_wire "iperf3_uses_two_paths "{ours,peer})
for engine in kernel user; do
	cases+=("on $engine a_peer_that_echoes "{mptcp,sctp}
		"on $engine iperf3_with sctp "{"debian ours","ours debian","ours ours"}
		"on $engine iperf3_with mptcp "{"peer ours","ours peer","ours ours"})
done
run_cases "${cases[@]}"
