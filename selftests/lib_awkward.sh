#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The cases for several sizes, frags and checksum.  FAMILY is 4 or 6, and a DATAPATH is
# that of both ends.

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

DECOYS='meta l4proto udp @th,64,32 0xbadc5a11'

# Sets TO, and HEADERS to the bytes of IP and UDP in each packet.
family()
{
	TO=$B4 HEADERS=28
	[[ $1 == 4 ]] || TO=$B6 HEADERS=48
}

# udp_pair SENDER-SETTING... -- SETTING-OF-BOTH...   verified, to $TO
udp_pair()
{
	local sender=() both=(protocol=udp payload=unique verify=1)

	while [[ $1 != -- ]]; do
		sender+=("$1")
		shift
	done
	start rx "$B" "${both[@]}" role=sink listen=:5001 rcvbuf=32M "${@:2}"
	start tx "$A" "${both[@]}" connect="$TO:5001" "${sender[@]}" "${@:2}"
	finish tx rx
}

# checksum_errors FAMILY   prints the count of B's stack
checksum_errors()
{
	if [[ $1 == 4 ]]; then
		snmp "$B" Udp InCsumErrors
	else
		inside "$B" sed -n 's/^Udp6InCsumErrors\s*//p' /proc/net/snmp6
	fi
}

# every_size FAMILY SENDER-SETTING...   twice over, through a filter that drops one length
every_size()
{
	local largest sizes bytes

	family "$1"
	largest=$((1500 - HEADERS)) sizes=$((largest - 15))
	bytes=$(((16 + largest) * sizes))
	at_ingress "$B" b0 "$DATA counter name seen" \
		"$DATA udp length 108 counter name dropped drop"
	udp_pair count=$((2 * sizes)) "${@:2}" -- size=16-$largest
	expect tx datagrams=$((2 * sizes)) bytes=$bytes size=absent end_reason=count
	expect rx datagrams=$((2 * sizes - 2)) {,verified_}bytes=$((bytes - 200)) lost=2 corrupt=0 \
		lost_by_size=100:2:0
	get rx size_stats
	is size_stats "$VALUE" '100 2 0'
	counter "$B" seen
	is "what nftables saw" "$PACKETS $OCTETS" "$((2 * sizes)) $((bytes + 2 * sizes * HEADERS))"
	counter "$B" dropped
	is "what nftables dropped" "$PACKETS" 2
}

# imix FAMILY SENDER-SETTING...
imix()
{
	family "$1"
	at_ingress "$B" b0 "$DATA meta length 576 counter name seen" \
		"$DATA meta length 1500 counter name dropped drop"
	udp_pair count=120 "${@:2}" -- size=imix
	expect rx datagrams=110 corrupt=0 lost_by_size=$((1500 - HEADERS)):10:0
	counter "$B" seen
	is "packets of 576 bytes" "$PACKETS" 40
}

# zero_checksums FAMILY SENDER-SETTING...   without offload, so that the wire has the result
zero_checksums()
{
	family "$1"
	offloads "$A" a0 tx off
	offloads "$B" b0 rx off
	at_ingress "$B" b0 "$DATA udp checksum 0xffff counter name seen"
	udp_pair count=300 "${@:2}" -- size=18-317 checksum=zero
	expect rx datagrams=300 corrupt=0 lost_by_size=none
	counter "$B" seen
	is "checksums of 0xffff" "$PACKETS" 300
	is "the stack's checksum errors" "$(checksum_errors "$1")" 0
}

# bad_checksums FAMILY SENDER-SETTING...   the sender's datapath is always driver
bad_checksums()
{
	family "$1"
	at_ingress "$B" b0 "$DECOYS counter name seen"
	udp_pair count=300 datapath=driver "${@:2}" -- size=16-315 checksum=bad
	expect tx datagrams=300 bad_checksums_sent=300
	expect rx datagrams=300 lost=0 corrupt=0 foreign=0 bad_checksums_accepted=0
	counter "$B" seen
	is "decoys on the wire" "$PACKETS" 300
	[[ ${DATAPATH-} == driver ]] || is "the stack's checksum errors" "$(checksum_errors "$1")" 300
}

# tcp_fragments FAMILY SENDER-SETTING...   the pattern, to a program that is not ours
tcp_fragments()
{
	family "$1"
	spawn peer "$B" "$PEER" tcp listen "${TO//[][]/}" 5001 receive
	eventually listening "$B" tcp 5001
	start tx "$A" connect="$TO:5001" bytes=2000003 "${@:2}"
	finish tx
	wait "$PID" || fail "the peer failed"
	load peer "$TMP/peer.out"
	expect peer bytes=2000003 wrong=0
	expect tx zerocopy_bytes=2000003
}

# the_tool_names_the_size ARGUMENT...
the_tool_names_the_size()
{
	rules "$B" "$TEST_DATA udp length { 108, 208-210 } drop"
	TARGET=netns:$B measure -u -l 16-400 -k 770 --verify "$@"
	expect r settings.payload=unique receiver.lost=8 receiver.corrupt=0
	is lost_by_size "$(query '[.runs[0].directions[0].lost_by_size[] | [.size, .sent, .lost]]')" \
		'[[100,2,2],[200,2,2],[201,2,2],[202,2,2]]'
}

# mangle.c gives every packet a good checksum, so to the sink the decoys look accepted.
accepted_checksums_fail()
{
	faulty_wire none
	exits 1 '50 datagrams with wrong checksums were accepted' \
		client "netns:$B" -u -k 50 --datapath driver --checksum bad "$@"
	contains result "$(<"$TMP/command.out")" 'ACCEPTED 50'
}

a_dead_link_proves_nothing()
{
	at_ingress "$B" b0 "$TEST_DATA drop"
	exits 1 'nothing is known about wrong checksums' \
		client "netns:$B" -u -k 50 --datapath driver --checksum bad
}

# truncation_is_caught ARGUMENT...   the wire makes every datagram 100 bytes long
truncation_is_caught()
{
	faulty_wire cut
	exits 1 '40 datagrams were truncated or padded' \
		client "netns:$B" -u -l 100:1,600:2 -k 60 --verify "$@"
	contains result "$(<"$TMP/command.out")" \
		'sizes that never arrived intact: 600 bytes (40 of 40, 40 damaged)'
}
