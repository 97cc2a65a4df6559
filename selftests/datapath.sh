#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What is particular to the ip and driver datapaths.  udp.sh and loss.sh run their
# cases on them too, and datapath_events.sh changes the world under them.

# shellcheck source=lib_datapath.sh
. "$(dirname "$0")/lib_datapath.sh"

# A receiver that shares no code with sockgen, behind a stack that checks every checksum
# an_ordinary_socket_receives ADDRESS OFFLOADS SIZE
an_ordinary_socket_receives()
{
	offloads "$A" a0 tx "$2"
	offloads "$B" b0 rx "$2"
	spawn peer "$B" "$PEER" udp listen "${1//[][]/}" 5001 receive
	eventually listening "$B" udp 5001
	start tx "$A" protocol=udp "connect=$1:5001" count=40 size="$3"
	finish tx
	wait "$PID" || fail "the peer failed: $(<"$TMP/peer.err")"
	load peer "$TMP/peer.out"
	expect peer datagrams=40 bytes=$((40 * $3)) wrong=0
}

# every_header_is_numbered HEADER   across the carries that each has a way of its own for
every_header_is_numbered()
{
	local first=$(((1 << 32) - 20))

	[[ $1 != lmbench ]] || first=1
	offloads "$A" a0 tx off
	offloads "$B" b0 rx off
	transfer udp header="$1" first_sequence=$first count=100 size=21 -- header="$1" \
		first_sequence=$first datapath=socket verify=1 count=100
	expect rx datagrams=100 lost=0 reordered=0 duplicates=0 corrupt=0 foreign=0
}

the_socket_gives_the_options()
{
	at_ingress "$B" b0 "$DATA udp sport 4000 ip ttl 7 ip dscp ef counter name seen" \
		"$DATA udp sport 4000 ip6 hoplimit 7 ip6 dscp ef counter name seen"
	transfer udp count=10 tos=0xb8 ttl=7 bind=$A4:4000
	put tx "bind=$A6:4000" "connect=$B6:5001" control=start
	finish tx
	counter "$B" seen
	is "packets with those options" "$PACKETS" 20
}

# the_firewall_and_qdisc PACKETS   that each of them sees
the_firewall_and_qdisc()
{
	without_ipv6
	shape "$A" a0 pfifo
	rules "$B" "$DATA counter name seen"
	inside "$A" nft -f - <<<"table inet own {
		chain out { type filter hook output priority 0; $DATA counter; }; }"
	transfer udp count=50
	expect tx datapath="$DATAPATH"
	expect rx datagrams=50 lost=0 datapath="$DATAPATH" device=b0
	counter "$B" seen
	is "the input chain" "$PACKETS" "$1"
	contains "the output chain" "$(inside "$A" nft list chain inet own out)" "packets $1 "
	contains "the qdisc" "$(tc -n "$A" -s qdisc show dev a0)" " $(($1 + 7)) pkt"
	is "the device" "$(device_count "$A" a0 tx packets)" $((BASE + 57))
}

ipsec_is_kept_or_refused()
{
	protect_with_ipsec
	at_ingress "$B" b0 'meta l4proto esp counter name seen' 'meta l4proto udp counter name dropped'
	start rx "$B" protocol=udp role=sink listen=:5001 datapath=driver verify=1
	flow tx "$A" protocol=udp connect=$B4:5001 count=20 size=1000 datapath=driver
	refused tx control=start 'not supported' 'the route has IPsec'
	put tx datapath=ip control=start
	finish tx rx
	expect rx datagrams=20 lost=0 corrupt=0 stack_packets=27
	expect tx copy_reason=device
	counter "$B" seen
	is "ESP packets" "$PACKETS" 27
	counter "$B" dropped
	is "packets in the clear" "$PACKETS" 0
}

what_cannot_work_is_refused()
{
	flow f "$A" protocol=udp datapath=driver connect=$B4:5001 size=1473
	refused f control=start 'too long' 'size 1473 is above the 1472 that an MTU of 1500 allows'
	put f "connect=$B6:5001" size=1453
	refused f control=start 'too long' 'size 1453 is above the 1452'
	put f size=auto gso=auto
	refused f control=start 'Invalid argument' 'gso needs datapath socket'
	put f gso=off role=request
	refused f control=start 'Invalid argument' 'not for round trips'
	put f role=sink connect=none listen=239.1.2.3:5001 device=a0
	refused f control=start 'not supported' 'share this port or group'
	put f listen=:5001 streams=1025
	refused f control=start 'out of range' 'at most 1024 streams'
	put f protocol=tcp
	refused f control=start 'Invalid argument' 'datapath does not apply to tcp'
	refused f batch=257 'out of range' '1 to 256'
}

skbs_are_recycled_where_allowed()
{
	without_ipv6
	add_dummy
	start tx "$A" protocol=udp datapath=driver connect=198.51.100.2:5001 count=20000 batch=50 \
		sndbuf=1
	finish tx
	expect tx datagrams=20000 calls=400 skbs_built=16 zerocopy_bytes=$((20000 * 1472))
	is "the device" "$(device_count "$A" d0 tx packets)" 20007
	put tx sndbuf=auto zerocopy=off count=500 control=start
	finish tx
	expect tx datagrams=500 skbs_built=500 zerocopy_bytes=0 copy_reason=setting
	# veth forbids it.
	put tx zerocopy=auto connect=$B4:5001 control=start
	finish tx
	expect tx datagrams=500 skbs_built=500
	nothing_is_reserved_after_removal
}

# copybreak_decides DATAPATH
copybreak_decides()
{
	transfer udp datapath="$1" count=10 size=600 copybreak=600 -- verify=1
	expect tx copied_bytes=6000 copy_reason=small
	put rx control=start
	put tx copybreak=599 control=start
	finish tx rx
	expect tx zerocopy_bytes=6000
	expect rx datagrams=10 corrupt=0
}

queue_count()
{
	inside "$B" ethtool -S b1 | sed -n "s/.*rx_queue_$1_xdp_packets: //p"
}

workers_take_a_queue_each()
{
	(($(nproc) > 1)) || skip "this needs two CPUs"
	without_ipv6
	add_link 1 numtxqueues 2 numrxqueues 2
	configure "$A" <<<"neighbor add 10.0.1.2 lladdr 02:00:00:00:01:02 dev a1"
	configure "$B" <<<"link set b1 address 02:00:00:00:01:02"
	# Only then does veth count for each queue.
	offloads "$A" a1 tso off
	offloads "$B" b1 gro on
	start rx "$B" protocol=udp role=sink listen=:5001 streams=2 datapath=driver
	start tx "$A" protocol=udp datapath=driver connect=10.0.1.2:5001 streams=2 cpus=0-1 \
		count=400 rate=2000pps header=iperf3
	finish tx
	is "the queues" "$(queue_count 0) $(queue_count 1)" "200 200"
	dir tx
	is rows "$(grep -o 'tx_queue=.*' "$DIR/stream_stats" | cut -d' ' -f1 | sort | xargs)" \
		"tx_queue=0 tx_queue=1"
}

# Each sender's softirq runs on its own CPU, and the sink is read all the while.
one_socket_counts_on_every_cpu()
{
	local each=$((5000 / SLOWER))

	(($(nproc) > 1)) || skip "this needs two CPUs"
	without_ipv6
	start rx "$B" protocol=udp role=sink listen=:5001 streams=4 verify=1 rcvbuf=4k
	start tx "$A" protocol=udp connect=$B4:5001 streams=4 cpus=0-1 count=$((4 * each)) size=100
	until is_in tx 'done|failed'; do
		cat "$ROOT/test$$-rx"/{stats,stream_stats} >/dev/null
	done
	finish tx rx
	expect rx datagrams=$((4 * each)) zerocopy_bytes=$((400 * each)) calls=$((4 * (each + 7))) \
		lost=0 reordered=0 duplicates=0 corrupt=0 streams=4
	is "the device" "$(device_count "$B" b0 rx packets)" $((BASE + ${S[rx.calls]}))
}

# Its own port is forwarded, is for another's socket on another address, and is in a VLAN.
a_sink_takes_only_its_own()
{
	add_link 1
	configure "$A" <<<"route add 10.0.9.0/24 via $B4"
	configure "$B" <<<"route add 10.0.9.0/24 via 10.0.1.1"
	inside "$B" sysctl -qw net.ipv4.ip_forward=1
	at_ingress "$A" a1 "$DATA counter name seen"
	start rx "$B" protocol=udp role=sink listen=:5001 datapath=driver
	start other "$B" protocol=udp role=sink listen=:5002
	start tx "$A" protocol=udp connect=10.0.9.9:5001 count=10
	start tx2 "$A" protocol=udp connect=$B4:5002 count=20
	finish tx tx2 other
	counter "$A" seen
	is forwarded "$PACKETS" 10
	expect other datagrams=20
	sample rx
	expect rx state=listening datagrams=0 calls=0

	put rx control=stop listen=10.0.1.2:5001 control=start
	put other listen=$B4:5001 control=start
	put tx connect=$B4:5001 control=start
	finish tx other
	expect other datagrams=10
	sample rx
	expect rx calls=0
}

# The device is made after the sink has started.
over_a_vlan()
{
	start rx "$B" protocol=udp role=sink listen=:5001 datapath=driver verify=1
	configure "$A" <<<$'link add v link a0 up type vlan id 5\naddress add 10.5.0.1/24 dev v'
	configure "$B" <<<$'link add v link b0 up type vlan id 5\naddress add 10.5.0.2/24 dev v'
	start tx "$A" protocol=udp datapath=driver connect=10.5.0.2:5001 count=100
	finish tx rx
	expect rx datagrams=100 lost=0 corrupt=0 device=v stack_packets=0
}

# over_loopback ADDRESS
over_loopback()
{
	start rx "$A" protocol=udp role=sink listen=:5001 verify=1 datapath=socket
	start tx "$A" protocol=udp "connect=$1:5001" count=20
	finish tx rx
	expect rx datagrams=20 bytes="${S[tx.bytes]}" lost=0 corrupt=0
}

# a_sink_checks_checksums ADDRESS   the rule writes at a place that is in the payload of both
a_sink_checks_checksums()
{
	offloads "$A" a0 tx off
	offloads "$B" b0 rx off
	at_ingress "$B" b0 "$DATA numgen inc mod 10 0 @ll,1600,8 set 0 counter name dropped"
	start rx "$B" protocol=udp role=sink listen=:5001 datapath=driver
	start tx "$A" protocol=udp datapath=driver "connect=$1:5001" count=100 size=301
	finish tx rx
	counter "$B" dropped
	expect rx datagrams=90 corrupt="$PACKETS" lost=10 stack_packets=0
}

# gso_batches_are_counted GRO
gso_batches_are_counted()
{
	transfer udp datapath=socket gso=8 size=100 bytes=80050 -- gro="$1" verify=1
	expect rx datagrams=801 bytes=80050 lost=0 corrupt=0
}

a_driver_that_drops_is_retried()
{
	local before

	without_ipv6
	# With a queue of its own, veth drops what its ring of 256 cannot hold.
	offloads "$A" a0 tso off
	offloads "$B" b0 gro on
	set_in_sysfs "$B" b0/threaded 1 || skip "this kernel has no threaded NAPI"
	before=$(device_count "$A" a0 tx dropped)
	transfer udp datapath=driver count=3000 size=100 batch=256 header=iperf3 -- datapath=ip \
		header=iperf3 count=3000
	expect rx datagrams=3000 lost=0 duplicates=0 reordered=0
	expect tx refused_sends=$(($(device_count "$A" a0 tx dropped) - before))
}

run_cases "via "{ip,driver}" an_ordinary_socket_receives "{"$B4 on 1472","$B4 off 999","$B6 off 17"} \
	"via driver every_header_is_numbered "{pktgen,iperf3,iperf3-64,iperf2,lmbench} \
	"via "{ip,driver}" "{the_socket_gives_the_options,one_socket_counts_on_every_cpu} \
	"via ip the_firewall_and_qdisc 50" "via driver the_firewall_and_qdisc 0" \
	ipsec_is_kept_or_refused what_cannot_work_is_refused skbs_are_recycled_where_allowed \
	"copybreak_decides "{socket,ip,driver} workers_take_a_queue_each a_sink_takes_only_its_own \
	over_a_vlan "via "{"ip over_loopback [::1]","driver over_loopback 127.0.0.1"} \
	"a_sink_checks_checksums "{"$B4","$B6"} "via "{ip,driver}" gso_batches_are_counted on" \
	a_driver_that_drops_is_retried
