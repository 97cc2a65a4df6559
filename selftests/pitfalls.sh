#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Faults that users have met in other throughput tools, on both engines.
#
# suite: all

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

DATA_PORTS=5302-5365

a_client_vanishes()
{
	serve --timeout 2
	spawn_client lost -t 60 -b 2M -i 0.1 "$@"
	eventually has_printed lost
	rules "$A" 'iifname a0 drop'
	rules "$B" 'iifname b0 drop'
	kill -KILL "$PID"
	promptly 4000 eventually logged 'aborted: nothing came on the control connection for 2s'
	eventually server_is_at_rest
	inside "$A" nft flush ruleset
	inside "$B" nft flush ruleset
	exits 0 '' client $B4 -n 1000
}

two_hundred_streams_leave_nothing()
{
	local round

	serve
	for round in 1 2; do
		exits 0 '' client $B4 -P 200 -t 0.3 -w 16k -J
		is "round $round" "$(query '.runs[0].directions[0] | [(.streams | length), .sender.acked_bytes ==
			.receiver.bytes, ([.streams[].receiver.bytes] | add) == .receiver.bytes,
			all(.streams[]; .sender.bytes == .receiver.bytes)]')" '[200,true,true,true]'
	done
	eventually server_is_at_rest
}

# Prints the CPU time of the server itself, in hundredths of a second.
server_ticks()
{
	awk '{ print $14 + $15 }' /proc/"$SERVER"/stat
}

garbage_and_silence_cost_nothing()
{
	local before

	serve
	before=$(server_ticks)
	printf 'GET / HTTP/1.1\r\nHost: x\r\n\r\n' | inside "$A" socat -u - TCP:$B4:5301
	spawn silent "$A" "$PEER" tcp connect $B4 5301 hold
	exits 0 '' client $B4 -n 1000
	eventually logged 'aborted: no control message came in time'
	eventually server_is_at_rest
	on_slow_machine "each call costs more" within "the server's own CPU" $(($(server_ticks) - before)) 0 60
}

setup_datagrams_are_lost()
{
	serve
	rules "$A" 'meta l4proto udp numgen inc mod 1000000 0 drop'
	rules "$B" 'meta l4proto udp numgen inc mod 1000000 0 drop'
	measure -u -P 4 -k 100
	expect r receiver.datagrams=100
	rules "$A" 'meta l4proto udp numgen random mod 5 0 drop'
	rules "$B" 'meta l4proto udp numgen random mod 5 0 drop' "$TEST_DATA counter name seen"
	for _ in 1 2; do
		inside "$B" nft reset counters >/dev/null
		measure -u -P 4 -k 1000 -l 100
		counter "$B" seen
		expect r receiver.datagrams="$PACKETS" receiver.lost=$((1000 - PACKETS)) receiver.lost=1..
	done
}

a_firewall_forgets_silent_connections()
{
	rules "$B" 'tcp flags == syn accept' 'meta l4proto tcp ct state != established drop'
	inside "$B" sysctl -qw net.netfilter.nf_conntrack_tcp_loose=0 \
		net.netfilter.nf_conntrack_tcp_timeout_established=3 || fail "cannot set up conntrack"
	serve
	measure -u -b 100k -t 4 -i 0
	expect r receiver.lost=0 receiver.bytes="${S[r.sender.bytes]}"
}

the_deadline_follows_the_whole_request()
{
	local timeout=2

	! is_slow || timeout=6
	serve --timeout $timeout
	measure -O $timeout.2 -n $((14000 * timeout)) -b 100k --timeout $timeout
	expect r {receiver.,sender.acked_}bytes=$((14000 * timeout))
}

the_end_does_not_overtake_the_data()
{
	serve
	netem rate 10mbit delay 100ms
	# An abort has both flags; a bare RST only answers a repeated last ACK.
	rules "$A" "tcp sport $DATA_PORTS tcp flags & (rst | ack) == rst | ack counter name seen"
	rules "$B" "tcp dport $DATA_PORTS tcp flags & (rst | ack) == rst | ack counter name seen"
	measure -n 1048576
	expect r sender.acked_bytes=1048576 receiver.bytes=1048576 receiver.bits_per_second=1..10000000
	counter "$A" seen
	is "resets from B" "$PACKETS" 0
	counter "$B" seen
	is "resets from A" "$PACKETS" 0
}

limits_are_exact_and_wait_for_no_tick()
{
	serve
	rules "$B" "udp dport $DATA_PORTS $TEST_DATA counter name seen"
	promptly 10000 measure -u -n 5000000 -l 1000 -b 1G -i 60
	counter "$B" seen
	is "on the wire" "$PACKETS" 5000
	promptly 10000 measure -n 1 -i 60
	expect r sender.bytes=1 receiver.bytes=1
}

reordering_is_not_loss()
{
	serve
	netem delay 10ms reorder 25%
	measure -u -k 1000 -l 500 -b 10M
	expect r receiver.lost=0 receiver.reordered=1.. receiver.duplicates=0
	netem delay 10ms reorder 25% duplicate 5%
	rules "$B" "$TEST_DATA counter name seen"
	measure -u -k 1000 -l 500 -b 10M
	counter "$B" seen
	expect r receiver.lost=0 receiver.datagrams=1000 receiver.duplicates=$((PACKETS - 1000)) \
		receiver.duplicates=1..
}

sequence_numbers_wrap()
{
	serve
	rules "$B" "udp dport $DATA_PORTS $TEST_DATA numgen inc mod 1000 500 drop"
	measure -u -k 3000 -l 16 --first-sequence 4294966000
	expect r receiver.datagrams=2997 receiver.lost=3
}

totals_do_not_wrap()
{
	! is_slow || skip "5 GiB would take too long on a slow machine"
	serve
	measure -n 5G -i 0
	expect r sender.acked_bytes=$((5 << 30)) receiver.bytes=$((5 << 30))
}

a_rate_past_32_bits()
{
	serve
	measure -b 34.4G -t 0.5
	# Wrapped, it would be 40 Mbit/s in calls of 50 kB, with no stall.
	expect r settings.rate=34400000000 sender.size=262144
	within "bytes sent and stalled" $((${S[r.receiver.bytes]} + ${S[r.sender.stalled_ns]} * 43 / 10)) \
		$((2150000000 - 262144)) $((2150000000 + 262144))
	on_slow_machine "it is no faster than a wrapped rate" expect r receiver.bytes=5000000..
}

link_local_addresses()
{
	local options

	configure "$A" <<<$'address flush dev a0\naddress add fe80::1/64 dev a0 nodad'
	configure "$B" <<<$'address flush dev b0\naddress add fe80::2/64 dev b0 nodad'
	serve
	for options in '' -R -u '-u -R'; do
		# shellcheck disable=SC2086 # a list of options
		exits 0 '' client 'fe80::2%a0' -n 10000 $options
		grep -qE '^  bytes +10000 +10000$' "$TMP/command.out" || fail "$(<"$TMP/command.out")"
	done
	exits 2 'needs its scope' client fe80::2
}

# over_a_second_pair DEVICE-TO-BIND-TO
over_a_second_pair()
{
	ip link add a1 netns "$A" type veth peer name b1 netns "$B"
	configure "$B" <<<$'link set b1 up\naddress add 198.51.100.2/24 dev b1'
	if [[ $1 == red ]]; then
		configure "$A" <<<$'link add red type vrf table 10\nlink set red up\nlink set a1 master red'
	fi
	configure "$A" <<-END
		link set a1 up
		address add 198.51.100.1/24 dev a1
		route add $B4 via 198.51.100.2 dev a1 $([[ $1 == red ]] && echo table 10 || echo metric 9)
	END
	[[ $1 == red ]] || configure "$A" <<<"route add $B4 dev a0 metric 1"
	slow_link "$A" a1 10mbit
	rules "$B" 'iifname b0 meta l4proto tcp counter name seen'
	serve
	measure --device "$1" -n 500k
	expect r receiver.bytes=512000 receiver.bits_per_second=1..10200000
	counter "$B" seen
	is "packets on the first pair" "$PACKETS" 0
}

with_hosts()
{
	# shellcheck disable=SC2016 # for the inner shell
	RESOLV_MULTI=on inside "$A" unshare --mount sh -c 'mount --bind "$0" /etc/hosts && exec "$@"' "$TMP/hosts" \
		"$SOCKGEN" run both --engine "$ENGINE" -n 1000 "$@"
}

a_name_with_both_families()
{
	printf '2001:db8::2 both\n%s both\n' $B4 >"$TMP/hosts"
	serve -4
	exits 0 '' with_hosts
	contains output "$(<"$TMP/command.out")" "(tcp, $B4)"
	exits 1 "$B6:5301 (tcp): connection refused" with_hosts -6
}

datagram_sizes()
{
	local size

	serve
	for size in 1472:0 1473:20 65507:470; do
		exits 0 '' client $B4 -u -k 10 -l "${size%:*}"
		grep -qE '^  datagrams +10 +10$' "$TMP/command.out" || fail "$(<"$TMP/command.out")"
		is "fragments so far, and warnings" "$(snmp "$A" Ip FragCreates)$(<"$TMP/command.err")" "${size#*:}"
	done
	TARGET=$B6 measure -u -k 10
	expect r sender.size=1452 receiver.bytes=14520
	exits 2 65507 client $B4 -u -l 65508
}

only_the_documented_ports_are_open()
{
	serve
	rules "$B" "meta l4proto { tcp, udp } th dport != { 5301, $DATA_PORTS } drop"
	exits 0 '' client $B4 -n 1000 --bidir
	exits 0 '' client $B4 -n 1000 --bidir -u
	rules "$B" 'meta l4proto { tcp, udp } th dport 5302 reject'
	exits 1 "$B4:5302 (tcp): connection refused" client $B4
	exits 1 "$B4:5302 (udp): connection refused" client $B4 -u
	# Both wait for their deadlines, so they go together.
	rules "$B" 'meta l4proto { tcp, udp } th dport 5303 drop'
	spawn_client udp -u --data-ports 5303
	promptly 12000 exits 1 "$B4:5303 (tcp): timed out" client $B4 --data-ports 5303
	ended "$PID" 1
	contains message "$(<"$TMP/udp.err")" "$B4:5303 (udp)"
}

json_on_failure()
{
	exits 1 refused client $B4 -J
	is document "$(query '[.error, .runs]')" \
		"[\"cannot connect to $B4:5301 (tcp): connection refused; start 'sockgen serve' there, or name the peer as ssh:HOST\",[]]"
	serve
	rules "$B" "tcp dport $DATA_PORTS counter name seen"
	spawn_client command -J -b 1M
	eventually has_counted 20000
	kill -KILL "$SERVER"
	ended "$PID" 1
	load_json r "$TMP/command.out"
	contains error "${S[r.error]}" "$B4"
	expect r complete=false sender.bytes=1..
}

has_counted()
{
	counter "$B" seen
	((OCTETS >= $1))
}

several_clients_at_once()
{
	local first second

	serve --timeout $PATIENCE
	spawn_client first --timeout $PATIENCE -b $((1000 / SLOWER))k -t 100 -i 0.$SLOWER
	first=$PID
	spawn_client second --timeout $PATIENCE -b $((2000 / SLOWER))k -n 600000 -J
	second=$PID
	spawn_client third --timeout $PATIENCE -b $((3000 / SLOWER))k -n 900000 -J -u
	eventually has_printed first
	kill -KILL $first
	ended $second 0
	ended "$PID" 0
	load_json second "$TMP/second.out"
	load_json third "$TMP/third.out"
	expect second receiver.bytes=600000
	expect third receiver.bytes=900000
	eventually server_is_at_rest
}

# tcp_statistics [-R]
tcp_statistics()
{
	local sending=$A

	[[ ! $1 ]] || sending=$B
	serve
	offloads "$A" a0 tso off gso off
	offloads "$B" b0 tso off gso off
	netem delay 25ms
	shape "$B" b0 netem delay 25ms
	rules "$A" "tcp sport $DATA_PORTS meta length > 1000 numgen inc mod 100 50 drop"
	rules "$B" "tcp dport $DATA_PORTS meta length > 1000 numgen inc mod 100 50 drop"
	measure -n 500k -i 0.25 "$@"
	expect r intervals.1.sender.rtt_ns=50000000..500000000 intervals.1.sender.cwnd_bytes=1448.. \
		sender.retransmits=3..
	is "the intervals' retransmissions" "$(sum_of r intervals sender.retransmits)" "${S[r.sender.retransmits]}"
	# The stack's count has the control connection's too.
	within "the stack's retransmissions" "$(snmp "$sending" Tcp RetransSegs)" \
		"${S[r.sender.retransmits]}" $((${S[r.sender.retransmits]} + 3))
}

cases=()
for name in a_client_vanishes "a_client_vanishes -R" "a_client_vanishes -u -R" \
	two_hundred_streams_leave_nothing garbage_and_silence_cost_nothing setup_datagrams_are_lost \
	a_firewall_forgets_silent_connections the_deadline_follows_the_whole_request \
	the_end_does_not_overtake_the_data limits_are_exact_and_wait_for_no_tick \
	reordering_is_not_loss sequence_numbers_wrap totals_do_not_wrap a_rate_past_32_bits \
	link_local_addresses "over_a_second_pair a1" "over_a_second_pair red" \
	a_name_with_both_families datagram_sizes only_the_documented_ports_are_open json_on_failure \
	several_clients_at_once tcp_statistics "tcp_statistics -R"; do
	cases+=("on kernel $name" "on user $name")
done
run_cases "${cases[@]}"
