#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A sink against the kernel's own pktgen, with nftables as the witness
#
# suite: ci
# tests: the tool
# nics: e1000

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# tell FILE LINE...   pktgen reports a refusal only in the file.
tell()
{
	local line

	for line in "${@:2}"; do
		inside "$A" sh -c "echo $line >/proc/net/pktgen/$1" || fail "pktgen refused: $line"
	done
}

# blast LINE...   600 packets from A to a sink in B
blast()
{
	modprobe -q pktgen
	[[ -d /proc/net/pktgen ]] || skip "this kernel has no pktgen"
	start rx "$B" protocol=udp role=sink listen=:5001 idle_timeout=$((2 * SLOWER))
	tell kpktgend_0 'add_device a0'
	tell a0 'count 600' "delay $((200000 * SLOWER * SLOWER))" "dst $B4" "src_min $A4" "src_max $A4" \
		'dst_mac 02:00:00:00:00:02' 'udp_dst_min 5001' 'udp_dst_max 5001' "$@"
	tell pgctrl start
	tell kpktgend_0 rem_device_all
	finish rx
}

# Every seventh is dropped, which leaves the last five alone.
with_loss()
{
	rules "$B" "$DATA numgen inc mod 7 == 6 counter name dropped drop" "$DATA counter name seen"
	blast "$@"
	counter "$B" dropped
	is "drops" "$PACKETS" 85
	counter "$B" seen
	is "packets that the link delivered" "$PACKETS" 515
	expect rx datagrams=515 lost=85 duplicates=0 streams=1
}

ports_in_turn()
{
	with_loss 'udp_src_min 1000' 'udp_src_max 1016'
	expect rx reordered=0
}

random_ports()
{
	with_loss 'udp_src_min 1000' 'udp_src_max 60000' 'flag UDPSRC_RND' 'pkt_size 100'
	expect rx bytes=$((515 * 58))
}

# veth cannot take one packet twice.
repeats()
{
	use_nic e1000
	with_loss "$1 $2" 'udp_src_min 1000' 'udp_src_max 1016'
}

reordering()
{
	netem delay $((20 * SLOWER))ms reorder 100% gap 10
	blast 'xmit_mode queue_xmit' 'udp_src_min 1000' 'udp_src_max 1016'
	expect rx datagrams=600 lost=0 duplicates=0 reordered=1..599 streams=1
}

run_cases ports_in_turn random_ports 'repeats clone_skb 5' 'repeats burst 4' reordering
