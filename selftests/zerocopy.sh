#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Whether payload is copied, and whether stats tells the truth about it.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# Memory is the witness: 64 MiB wait unread in a peer's socket, and copies of
# them take that much room, where references to one chunk take hardly any.
# held_by_a_peer PROTOCOL ZEROCOPY
held_by_a_peer()
{
	local mib=64 pages before grown

	# A 32-bit kernel lets TCP have less, since it counts only low memory.
	pages=$(cut -f1 /proc/sys/net/ipv4/tcp_mem)
	((pages >= mib << 8)) || mib=32
	configure "$A" <<<'link set a0 mtu 65535'
	configure "$B" <<<'link set b0 mtu 65535'
	spawn peer "$B" "$PEER" "$1" listen 0.0.0.0 5001 hold
	eventually grep -qs ready "$TMP/peer.err"
	flow tx "$A" protocol="$1" connect=$B4:5001 zerocopy="$2" bytes=${mib}M header=none
	before=$(meminfo MemFree)
	put tx control=start
	finish tx
	grown=$(((before - $(meminfo MemFree)) >> 10))
	if ((${S[tx.copied_bytes]})); then
		expect tx copied_bytes=$((mib << 20)) zerocopy_bytes=0
		within "MiB taken by copies" $grown $((mib / 2)) 256
	else
		expect tx zerocopy_bytes=$((mib << 20)) copy_reason=absent
		within "MiB taken by references" $grown -256 $((mib * 3 / 8))
	fi
	if [[ $2 == off ]]; then
		expect tx copy_reason=setting
	else
		expect tx copied_bytes=0
	fi
}

a_sink_copies_only_on_request()
{
	transfer "$1" count=100 size=1000
	expect rx zerocopy_bytes=100000 copied_bytes=0
	put rx zerocopy=off verify=1 control=start
	put tx control=start
	finish tx rx
	expect rx zerocopy_bytes=0 copied_bytes=100000 copy_reason=setting corrupt=0
}

# a_device_without OFFLOAD PROTOCOL
a_device_without()
{
	offloads "$A" a0 "$1" off
	transfer "$2" count=100 size=1000 -- verify=1
	expect rx bytes=100000 corrupt=0
	expect tx copied_bytes=100000 zerocopy_bytes=0
	expect tx copy_reason=device

	put rx control=start
	put tx zerocopy=require control=start
	fails tx 'zerocopy is required, but the route lacks scatter-gather'
	expect tx bytes=0
}

require_notices_a_change_of_offloads()
{
	start rx "$B" role=sink listen=:5001
	start tx "$A" connect=$B4:5001 zerocopy=require rate=1M duration=forever
	eventually has_reached tx zerocopy_bytes 1
	offloads "$A" a0 sg off
	fails tx 'zerocopy is required'
	expect tx copied_bytes=0
}

require_with_dccp()
{
	need_dccp
	flow tx "$A" protocol=dccp connect=$B4:5001 zerocopy=require
	refused tx control=start 'not supported' 'the protocol has no zero-copy path'
}

require_with_udp()
{
	transfer udp count=100 size=20 zerocopy=require -- verify=1
	expect tx zerocopy_bytes=2000 copied_bytes=0
	expect rx datagrams=100 corrupt=0
	put tx zerocopy=auto control=start
	finish tx
	expect tx copied_bytes=2000 copy_reason=small
}

# fragments ADDRESS LARGEST-WHOLE-SIZE   only a kernel that splices pages can lend these
fragments()
{
	start rx "$B" protocol=udp role=sink listen=:5001 verify=1 persist=1
	start tx "$A" protocol=udp connect="$1:5001" size="$2" count=10 zerocopy=require
	finish tx
	expect tx zerocopy_bytes=$((10 * $2))
	put tx size=$(($2 + 1)) control=start
	if grep -qw kernel_sendpage /proc/kallsyms; then
		fails tx 'zerocopy is required, but this kernel'
		expect tx bytes=0
		put tx zerocopy=auto control=start
		finish tx
		expect tx copied_bytes=$((10 * ($2 + 1))) copy_reason=kernel
	else
		finish tx
		expect tx zerocopy_bytes=$((10 * ($2 + 1)))
	fi
	eventually has_reached rx datagrams 20
	expect rx datagrams=20 corrupt=0
}

# lent_pages_survive_loss SIZE   TCP splits and merges them; a slip in its accounts would warn
lent_pages_survive_loss()
{
	netem loss 5% delay 1ms reorder 10%
	transfer tcp bytes=8M size="$1" zerocopy=require -- verify=1
	expect tx zerocopy_bytes=$((8 << 20)) retransmits=1..
	expect rx bytes=$((8 << 20)) corrupt=0
}

# Each 40,000-byte datagram takes a chunk, and the peer keeps them all.
buffers_in_flight_are_capped()
{
	configure "$A" <<<'link set a0 mtu 65535'
	configure "$B" <<<'link set b0 mtu 65535'
	spawn peer "$B" "$PEER" udp listen 0.0.0.0 5001 receive
	eventually grep -qs ready "$TMP/peer.err"
	kill -STOP "$PID"
	start tx "$A" protocol=udp connect=$B4:5001 size=40000 count=600
	finish tx
	expect tx zerocopy_bytes=$((512 * 40000)) copied_bytes=$((88 * 40000)) copy_reason=buffers
	kill -CONT "$PID"
	wait "$PID"
	load peer "$TMP/peer.out"
	expect peer datagrams=600 jumps=0 wrong=0
}

run_cases "held_by_a_peer tcp auto" "held_by_a_peer tcp off" "held_by_a_peer udp auto" \
	"held_by_a_peer udp off" "a_sink_copies_only_on_request tcp" \
	"a_sink_copies_only_on_request udp" "a_device_without sg tcp" "a_device_without tx tcp" \
	"a_device_without sg udp" require_notices_a_change_of_offloads require_with_dccp \
	require_with_udp "fragments $B4 1472" "fragments $B6 1452" "lent_pages_survive_loss 256k" \
	"lent_pages_survive_loss 1000" buffers_in_flight_are_capped
