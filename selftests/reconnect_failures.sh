#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Connection rate: each cause of failure, what a host can run out of, and the server's guards.
#
# shellcheck disable=SC2119 # the server needs no options here
#
# suite: all

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

SYN='tcp dport 5302 tcp flags syn'

# set_ipv4 NAMESPACE SYSCTL VALUE
set_ipv4()
{
	inside "$1" sh -c "echo $3 >/proc/sys/net/ipv4/$2"
}

# requests FILE=VALUE...
requests()
{
	start tx "$A" role=request connect=$B4:5001 reconnect=1 "$@"
}

# replies FILE=VALUE...
replies()
{
	start rx "$B" role=reply listen=:5001 reconnect=1 "$@"
}

nobody_listens()
{
	requests
	fails tx "connecting to $B4:5001 (tcp): connection refused"
	expect tx connections=0 failed_refused="$(snmp "$A" Tcp AttemptFails)" p50_ns=absent
}

# some_are_rejected CAUSE HOW...
some_are_rejected()
{
	serve
	set_ipv4 "$B" icmp_ratemask 0
	# TCP ignores an ICMP error that comes before connect() has returned.
	netem delay 5ms
	rules "$B" "$SYN numgen inc mod 10 == 5 counter name dropped reject with ${*:2}"
	exits 3 'missed max-loss' client $B4 -J --crr -k 180 --max-loss 5
	load_json r "$TMP/command.out"
	counter "$B" dropped
	is "rejected SYNs" "$PACKETS" 20
	expect r {sender,receiver}.connections=180 sender.failed_{connections,"$1"}=20 loss_percent=10
	is ActiveOpens "$(query '.runs[0].directions[0].sender.facts.nstat.TcpActiveOpens')" 200
	exits 0 '' client $B4 --brief --crr -k 180
	contains output "$(<"$TMP/command.out")" "connections failed (10%): 20 $1"
}

# The replier closes after two round trips, and the requester wants three.
the_ends_disagree()
{
	replies reconnect=2
	requests reconnect=3 count=20
	finish tx
	expect tx transactions=20 failed_reset=9 failed_connections=9 connections=1
	is ActiveOpens "$(snmp "$A" Tcp ActiveOpens)" 10
}

a_lost_syn_shows()
{
	serve
	rules "$B" "$SYN numgen inc mod 1000 == 20 drop"
	exits 3 'missed max-stall' client $B4 -J --crr -k 50 --max-stall 500ms
	load_json r "$TMP/command.out"
	expect r sender.connections=50 sender.failed_connections=0 \
		{latency.connect_max_ns,latency.max_ns,longest_stall_ns}=1000000000..
}

the_link_dies()
{
	serve
	rules "$B" "$SYN numgen inc mod 1000 >= 20 drop"
	exits 1 'no progress within idle_timeout' client $B4 -J --crr -t 0.5 --idle-timeout 2
	load_json r "$TMP/command.out"
	expect r sender.connections=19 sender.failed_timeout=1 longest_stall_ns=2000000000..
}

# An echo server waits for its client to close, which leaves TIME_WAIT at the requester.
ports_run_out()
{
	spawn socat "$B" socat -t 5 TCP-LISTEN:5001,fork PIPE
	eventually listening "$B" tcp 5001
	set_ipv4 "$A" ip_local_port_range '40000 40009'
	requests duration=forever idle_timeout=3 verify=1
	fails tx 'out of local ports'
	expect tx connections=10 corrupt=0 failed_no_port=1.. failed_connections="${S[tx.failed_no_port]}"
	is ActiveOpens "$(snmp "$A" Tcp ActiveOpens)" 10
}

# A port is free again only when the last ACK has come.
too_few_ports_are_named()
{
	serve
	set_ipv4 "$A" ip_local_port_range '40000 40002'
	shape "$B" b0 netem delay 20ms
	measure --crr -k 60 -P 2
	expect r sender.connections=60 sender.failed_no_port=1.. limit.cause=ports
}

time_wait_slots_run_out()
{
	serve
	measure --crr -k 50
	expect r limit.cause=absent
	set_ipv4 "$B" tcp_max_tw_buckets 10
	measure --crr -k 50
	expect r sender.connections=50 limit.cause=time-wait
	contains evidence "${S[r.limit.evidence]}" "replier's host ran out of TIME_WAIT slots"
}

# asks SOURCE PORT   prints what a request of one byte gets
asks()
{
	inside "$A" socat -t 5 - "TCP:$B4:$2,bind=$1" <<<'' 2>/dev/null | wc -c
}

only_the_client_is_answered()
{
	configure "$A" <<<'address add 192.0.2.99/24 dev a0'
	serve
	spawn_client tx --json-stream --crr -t 0 -b 20pps -i 0.2
	eventually has_printed tx
	is "bytes for another host" "$(asks 192.0.2.99 5302)" 0
	is "bytes for the client" "$(asks $A4 5302)" 1
	kill -INT "$PID"
	wait "$PID"
	tail -n 1 "$TMP/tx.out" >"$TMP/result"
	is "turned away" "$(jq '.. | .receiver? // empty | select(.engine).foreign_connections' "$TMP/result")" 1
	eventually server_is_at_rest
	! listening "$B" tcp 5302 || fail "the data port is still open"
}

the_server_caps_connections()
{
	serve --max-streams 4
	exits 1 max-streams client $B4 --crr -P 5
}

# Six requesters take turns at two streams.
streams_bound_the_open_connections()
{
	replies streams=2 reconnect=1000000
	requests streams=6 reconnect=1000000 duration=forever rate=600pps idle_timeout=never
	eventually has_reached rx transactions 20
	is "connections in the listen queue" "$(ss -N "$B" -Hltn | awk '{ print $2 }')" 4
	promptly 1000 put tx control=stop
}

expect_after_finish()
{
	finish "$1"
	expect "$@"
}

a_silent_connection_is_dropped()
{
	replies persist=1 idle_timeout=500ms
	spawn peer "$A" "$PEER" tcp connect $B4 5001 hold
	eventually has_reached rx failed_timeout 1
	requests count=5
	expect_after_finish tx connections=5
}

a_replier_ends_when_idle()
{
	replies idle_timeout=500ms streams=8
	requests count=5
	finish tx
	expect_after_finish rx end_reason=idle_timeout connections=5
}

paced()
{
	serve
	measure --crr -t 2 --rate 50pps -P 2
	timed expect r sender.connections=97..100
}

unreclaimable()
{
	meminfo SUnreclaim
}

# Without TIME_WAIT, which is the stack's own memory for a minute
memory_stays_flat()
{
	local total=$((100000 / SLOWER / SLOWER)) before

	set_ipv4 "$B" tcp_max_tw_buckets 0
	replies streams=4
	receive_on_one_cpu
	requests streams=4 count=$((total / 10))
	finish tx
	before=$(unreclaimable)
	put tx count=$total control=start
	PATIENCE=240 POLL=1 finish tx
	expect tx connections=$total failed_connections=0
	is PassiveOpens "$(snmp "$B" Tcp PassiveOpens)" $((total + total / 10))
	note "$total connections: unreclaimable slab grew by $(($(unreclaimable) - before)) KiB"
	on_slow_machine "KASAN holds freed memory back" \
		within "growth in KiB" $(($(unreclaimable) - before)) -100000 1024
}

cases=()
for engine in kernel user; do
	for name in 'some_are_rejected refused tcp reset' \
		'some_are_rejected unreachable icmp host-unreachable' a_lost_syn_shows the_link_dies \
		too_few_ports_are_named time_wait_slots_run_out only_the_client_is_answered paced; do
		cases+=("on $engine $name")
	done
done
run_cases nobody_listens the_ends_disagree ports_run_out the_server_caps_connections \
	streams_bound_the_open_connections a_silent_connection_is_dropped a_replier_ends_when_idle \
	"${cases[@]}" memory_stays_flat
