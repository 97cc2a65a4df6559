#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# UDP: sizes, limits, offloads and addressing, against nftables' counters.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# all_arrived DATAGRAMS BYTES
all_arrived()
{
	expect tx datagrams="$1" bytes="$2"
	expect rx datagrams="$1" bytes="$2" lost=0 duplicates=0 corrupt=0 foreign=0 tail_unknown=0 \
		end_reason=end_marker
}

# exact_bytes BYTES DATAGRAMS
exact_bytes()
{
	local counts

	at_ingress "$B" b0 "$DATA counter name seen"
	transfer udp bytes="$1" size=1000 -- verify=1 rcvbuf=32M
	all_arrived "$2" "$1"
	counter "$B" seen
	is "on the wire" "$PACKETS $((OCTETS - 28 * PACKETS))" "$2 $1"
	# The seven end markers are datagrams to the stack, and always leave by the socket.
	counts="$(snmp "$A" Udp OutDatagrams) $(snmp "$B" Udp InDatagrams)"
	if [[ $DATAPATH == driver ]]; then
		is "the stacks' counts" "$counts" "7 0"
	else
		is "the stacks' counts" "$counts" "$(($2 + 7)) $(($2 + 7))"
	fi
}

# default_size ADDRESS SIZE
default_size()
{
	start rx "$B" protocol=udp role=sink listen=:5001
	start tx "$A" protocol=udp "connect=$1:5001" count=10
	finish tx rx
	all_arrived 10 $((10 * $2))
	is "fragments" "$(snmp "$A" Ip FragCreates) $(inside "$A" grep -c 'Ip6FragCreates.*[1-9]$' /proc/net/snmp6)" "0 0"
}

# fragmented SIZE FRAGMENTS [SETTING]
fragmented()
{
	transfer udp size="$1" count=20 "${@:3}" -- verify=1
	all_arrived 20 $((20 * $1))
	is fragments "$(snmp "$A" Ip FragCreates)" $((20 * $2))
}

smallest()
{
	transfer udp size=16 count=100
	all_arrived 100 1600
}

without_a_header()
{
	transfer udp header=none size=1 count=100 -- header=none idle_timeout=300ms verify=1
	expect rx datagrams=100 bytes=100 lost=absent tail_unknown=absent end_reason=idle_timeout
}

# gso SETTING SIZE SEGMENTS GRO
gso()
{
	# Segmented by the sender's stack, as for a NIC without the offload
	[[ $4 == on ]] || offloads "$A" a0 tx-udp-segmentation off
	rules "$B" "$DATA counter name seen"
	transfer udp gso="$1" size="$2" bytes=$((1000 * $2 + 5)) -- gro="$4" verify=1 rcvbuf=32M
	all_arrived 1001 $((1000 * $2 + 5))
	expect tx gso_segments="$3" calls="1..$((1000 / $3 + 3))"
	counter "$B" seen
	if [[ $4 == on ]]; then
		expect rx calls="1..$((${S[tx.calls]} + 7))"
	else
		is "frames on the wire" "$PACKETS" 1001
	fi
}

gso_falls_back_when_the_mtu_shrinks()
{
	start rx "$B" protocol=udp role=sink listen=:5001 verify=1
	start tx "$A" protocol=udp connect=$B4:5001 gso=4 rate=2M duration=forever
	eventually has_reached rx datagrams 8
	configure "$A" <<<'link set a0 mtu 1300'
	eventually has_reached rx datagrams $((${S[rx.datagrams]} + 40))
	put tx control=stop
	finish tx rx
	all_arrived "${S[tx.datagrams]}" "${S[tx.bytes]}"
	expect tx gso_segments=1
}

a_full_queue_is_retried()
{
	shape "$A" a0 tbf rate 4mbit burst 4k limit 8k
	rules "$B" "$DATA counter name seen"
	transfer udp count=200 size=1000
	all_arrived 200 200000
	counter "$B" seen
	is "on the wire" "$PACKETS" 200
	expect tx refused_sends=1.. elapsed_ns=390000000..
	[[ $(tc -n "$A" -s qdisc show dev a0) =~ dropped\ ([0-9]+) ]]
	is "the queue's drops" "${BASH_REMATCH[1]}" "${S[tx.refused_sends]}"
}

# All of it fits the socket and the queue, but takes 400 ms to leave.
the_clock_waits_for_the_queue()
{
	shape "$A" a0 tbf rate 1mbit burst 2k limit 1m
	transfer udp count=50 size=1000
	all_arrived 50 50000
	expect tx elapsed_ns=390000000..
}

many_streams_one_sink()
{
	transfer udp streams=300 count=3001 size=100 -- streams=300 rcvbuf=32M
	all_arrived 3001 300100
	expect rx streams=300
	dir rx
	is rows "$(grep -c ' datagrams=1[01] .* lost=0 ' "$DIR/stream_stats")" 300
}

sink_connects()
{
	rules "$A" "udp dport 5001 numgen inc mod 1000 0 drop"
	start tx "$A" protocol=udp listen=:5001 count=100 size=100 streams=2
	start rx "$B" protocol=udp role=sink "connect=$1:5001" streams=2
	finish tx rx
	all_arrived 100 10000
	expect tx streams=2
}

answers_from_the_address_that_was_greeted()
{
	configure "$A" <<<'address add 192.0.2.77/24 dev a0'
	start tx "$A" protocol=udp listen=:5001 count=10 size=100
	start rx "$B" protocol=udp role=sink connect=192.0.2.77:5001
	finish tx rx
	all_arrived 10 1000
}

multicast()
{
	rules "$B" "$DATA $2 3 counter name seen"
	start rx "$B" protocol=udp role=sink "listen=$1:5001" device=b0 verify=1
	start rx2 "$B" protocol=udp role=sink "listen=$1:5001" device=b0
	start tx "$A" protocol=udp "connect=$1:5001" device=a0 count=100 size=500 ttl=3
	finish tx rx rx2
	all_arrived 100 50000
	expect rx2 datagrams=100 lost=0
	counter "$B" seen
	is "on the wire, with that TTL" "$PACKETS" 100
}

multicast4()
{
	multicast 239.1.2.3 'ip ttl'
}

multicast6()
{
	multicast '[ff15::5001]' 'ip6 hoplimit'
}

a_closed_port_is_reported()
{
	rules "$B" "$DATA counter name seen"
	start tx "$A" protocol=udp connect=$B4:5001 count=100 rate=1000pps
	finish tx
	expect tx datagrams=100 icmp_errors=1..
	counter "$B" seen
	is "on the wire" "$PACKETS" 100
}

# own_firewall RULE
own_firewall()
{
	inside "$A" nft -f - <<<"table inet own { chain out { type filter hook output priority 0; $1; }; }" ||
		fail "cannot load the rule"
}

the_own_firewall_refuses()
{
	own_firewall "$DATA numgen inc mod 101 != 0 drop"
	transfer udp count=4 size=100
	all_arrived 4 400
	expect tx refused_sends=300
	own_firewall "$DATA drop"
	put tx control=start
	fails tx 'not permitted'
}

a_sink_stops_at_its_count()
{
	transfer udp count=200 datapath=socket gso=8 -- count=101 gro=on
	expect rx datagrams=101 end_reason=count
}

counts_pktgen()
{
	local line

	modprobe -q pktgen
	[[ -d /proc/net/pktgen ]] || skip "this kernel has no pktgen"
	start rx "$B" protocol=udp role=sink listen=:5001 idle_timeout=500ms payload=zero verify=1
	inside "$A" sh -c 'echo add_device a0 >/proc/net/pktgen/kpktgend_0'
	for line in 'count 500' 'pkt_size 100' "dst $B4" "src_min $A4" "src_max $A4" \
		'dst_mac 02:00:00:00:00:02' 'udp_dst_min 5001' 'udp_dst_max 5001'; do
		inside "$A" sh -c "echo $line >/proc/net/pktgen/a0"
	done
	inside "$A" sh -c 'echo start >/proc/net/pktgen/pgctrl'
	finish rx
	expect rx datagrams=500 bytes=29000 lost=0 corrupt=0 tail_unknown=1
}

run_cases "exact_bytes 5000000 5000" "exact_bytes 2500 3" "exact_bytes 2001 3" \
	"default_size $B4 1472" "default_size $B6 1452" "fragmented "{"1473 2","65507 45"}" gso=auto" \
	smallest without_a_header "gso auto 1472 44 off" "gso auto 1472 44 on" "gso 8 30 8 off" \
	gso_falls_back_when_the_mtu_shrinks a_full_queue_is_retried the_clock_waits_for_the_queue \
	many_streams_one_sink "sink_connects $A4" "sink_connects $A6" \
	answers_from_the_address_that_was_greeted multicast4 multicast6 a_closed_port_is_reported \
	the_own_firewall_refuses a_sink_stops_at_its_count counts_pktgen \
	"via "{ip,driver}" "{"exact_bytes "{"900000 900","2001 3"},"default_size "{"$B4 1472","$B6 1452"}} \
	"via "{ip,driver}" "{smallest,without_a_header,many_streams_one_sink,"sink_connects $A6"} \
	"via "{ip,driver}" "{a_closed_port_is_reported,a_sink_stops_at_its_count,counts_pktgen} \
	"via ip "{"fragmented 65507 45",a_full_queue_is_retried,the_clock_waits_for_the_queue} \
	"via ip "{multicast4,multicast6,the_own_firewall_refuses}
