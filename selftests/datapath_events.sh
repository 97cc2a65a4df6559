#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The world changes under an ip or driver flow.  It follows, or says why it cannot,
# and what it sent is what arrived or was lost.
#
# suite: ci
# nics: e1000e virtio_net

# shellcheck source=lib_datapath.sh
. "$(dirname "$0")/lib_datapath.sh"

# under_way [SENDER-SETTING...]
under_way()
{
	start rx "$B" protocol=udp role=sink listen=:5001 verify=1 idle_timeout="$PATIENCE"
	start tx "$A" protocol=udp connect=$B4:5001 duration=forever rate=200pps size=1000 \
		idle_timeout="$PATIENCE" "$@"
	goes_on
}

goes_on()
{
	sample rx
	eventually has_reached rx datagrams $((${S[rx.datagrams]} + 40))
}

# adds_up [LOST]
adds_up()
{
	promptly 1000 put tx control=stop
	finish tx rx
	expect rx tail_unknown=0 duplicates=0 corrupt=0 ${1:+"lost=$1"}
	expect tx datagrams=$((${S[rx.datagrams]} + ${S[rx.lost]}))
}

# seen_reaches LEAST
seen_reaches()
{
	counter "$B" seen
	((PACKETS >= $1))
}

the_neighbour_changes()
{
	under_way
	configure "$B" <<<'link set b0 address 02:00:00:00:00:99'
	configure "$A" <<<"neighbor replace $B4 lladdr 02:00:00:00:00:99 dev a0"
	goes_on
	configure "$A" <<<"neighbor delete $B4 dev a0"
	configure "$B" <<<'link set b0 address 02:00:00:00:00:77'
	configure "$A" <<<"neighbor flush dev a0"
	goes_on
	contains neighbour "$(ip -n "$A" neighbor show $B4)" 02:00:00:00:00:77
	adds_up
}

nobody_has_the_address()
{
	start tx "$A" protocol=udp datapath=driver connect=192.0.2.9:5001 duration=300ms
	fails tx 'no route to host'
	expect tx datagrams=0
}

the_route_changes()
{
	add_link 1
	at_ingress "$B" b1 "$DATA counter name seen"
	under_way
	configure "$A" <<<"route add $B4/32 via 10.0.1.2"
	eventually seen_reaches 40
	adds_up 0
	expect tx device=a1
}

the_offloads_change()
{
	under_way
	offloads "$B" b0 rx off
	offloads "$A" a0 tx off sg off
	goes_on
	adds_up 0
	expect tx zerocopy_bytes=1.. copied_bytes=40000.. copy_reason=device
	is "checksum errors" "$(snmp "$B" Udp InCsumErrors)" 0
}

the_mtu_changes()
{
	under_way
	configure "$A" <<<'link set a0 mtu 1028'
	goes_on
	configure "$A" <<<'link set a0 mtu 1027'
	if [[ $DATAPATH == driver ]]; then
		fails tx 'size 1000 is above the 999 that an MTU of 1027 allows'
	else
		goes_on
		adds_up
		within fragments "$(snmp "$A" Ip FragCreates)" 2 1000000
	fi
}

ipsec_begins()
{
	under_way datapath=driver
	protect_with_ipsec
	fails tx 'the route has IPsec'
}

# flap NAMESPACE DEVICE
flap()
{
	configure "$1" <<<"link set $2 down"
	sleep 0.3
	configure "$1" <<<"link set $2 up"
	goes_on
}

the_link_flaps()
{
	under_way
	flap "$A" a0
	flap "$B" b0
	adds_up
	expect tx outage_ns=200000000..
}

# The pool of recycled skbs must not hold the device, nor the hook the other end's.
the_device_is_removed()
{
	add_dummy
	under_way rate=0 idle_timeout=1
	start flood "$A" protocol=udp connect=198.51.100.2:5001 duration=forever idle_timeout=1
	eventually has_reached flood datagrams 100
	configure "$A" <<<$'link delete d0\nlink delete a0'
	fails tx 'network is'
	fails flood 'network is'
	promptly 1000 put rx control=stop
	nothing_is_reserved_after_removal
}

the_queues_change()
{
	local count

	add_link 1 numtxqueues 4 numrxqueues 4
	under_way connect=10.0.1.2:5001 rate=0 cpus=$(($(nproc) - 1))
	for count in 1 4 1 2; do
		inside "$A" ethtool -L a1 tx $count || fail "cannot change the channels"
		goes_on
	done
	adds_up
}

# a_nic_is_reconfigured DRIVER ETHTOOL-CHANGE...   each with commas for spaces
a_nic_is_reconfigured()
{
	local change words

	use_nic "$1"
	under_way datapath=driver rate=$((2000 / SLOWER))pps
	start flood "$A" protocol=udp datapath=driver connect=$B4:9 duration=forever size=18 \
		idle_timeout="$PATIENCE" cpus=0
	for change in "${@:2}"; do
		IFS=, read -ra words <<<"$change"
		inside "$A" ethtool "${words[@]}" >/dev/null || fail "ethtool $change failed"
		sample flood
		eventually has_reached flood datagrams $((${S[flood.datagrams]} + 1000))
	done
	flap "$A" a0
	promptly 1000 put flood control=stop
	finish flood
	goes_on
	adds_up
}

the_driver_is_unbound()
{
	local device

	use_nic e1000e
	device=$(inside "$A" ethtool -i a0 | sed -n 's/^bus-info: //p')
	start tx "$A" protocol=udp datapath=driver connect=$B4:9 duration=forever idle_timeout=1
	eventually has_reached tx datagrams 500
	echo "$device" >/sys/bus/pci/drivers/e1000e/unbind
	echo "$device" >/sys/bus/pci/drivers/e1000e/bind
	ip link set "$(ls "/sys/bus/pci/devices/$device/net")" netns "$A" name a0
	fails tx '(udp): '
	nothing_is_reserved_after_removal
}

run_cases "via "{ip,driver}" the_"{neighbour_changes,route_changes,offloads_change,mtu_changes} \
	"via "{ip,driver}" the_"{link_flaps,device_is_removed} "via driver the_queues_change" \
	nobody_has_the_address ipsec_begins \
	"via driver a_nic_is_reconfigured e1000e -G,a0,tx,64 -G,a0,tx,1024 -K,a0,tx,off" \
	"via driver a_nic_is_reconfigured virtio_net" the_driver_is_unbound
