#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Several sizes, frags and checksum edges, on each datapath and in both families.
#
# suite: all
# nics: e1000

# shellcheck source=lib_awkward.sh
. "$(dirname "$0")/lib_awkward.sh"

# The driver maps each fragment for DMA, and the kernel's tracepoint tells its size and place.
the_driver_sees_the_fragments()
{
	local tracing=/sys/kernel/debug/tracing/instances/sockgen-$$ seen

	[[ -d ${tracing%/*/*}/events/dma/dma_map_page ]] || skip "this kernel traces no DMA mappings"
	use_nic e1000
	mkdir "$tracing" || fail "cannot make a trace instance"
	echo 'dir == 1' >"$tracing/events/dma/dma_map_page/filter"
	echo 1 >"$tracing/events/dma/dma_map_page/enable"
	family 4
	udp_pair count=50 frags=9 -- size=1001 checksum=zero
	seen=$(sed -nE 's/.* size=([0-9]+) phys_addr=[0-9a-f]*([0-9a-f]) .*/\1 \2/p' "$tracing/trace" |
		awk '$1 % 2 { count++; bytes += $1; if (!($2 in at)) alignments++; at[$2] }
		     END { print count, bytes, alignments }')
	rmdir "$tracing"
	expect rx datagrams=50 corrupt=0
	# Headers and end markers have even lengths.
	is "odd fragments, their bytes, and their alignments" "$seen" "450 50050 16"
}

# large_datagrams SENDER-SETTING...   which IP fragments, or GSO cuts
large_datagrams()
{
	family 4
	udp_pair count=100 frags=17 "$@" -- checksum=zero
	expect rx datagrams=100 corrupt=0 bytes="${S[tx.bytes]}"
}

a_byte_limit_over_several_streams()
{
	family 4
	at_ingress "$B" b0 "$DATA counter name seen"
	udp_pair bytes=100001 -- size=imix streams=3
	expect rx bytes=100001 corrupt=0 lost_by_size=none
	counter "$B" seen
	is "payload that nftables saw" $((OCTETS - PACKETS * HEADERS)) 100001
}

# verified_run ARGUMENT...
verified_run()
{
	TARGET=netns:$B measure --verify "$@"
	expect r settings.payload=unique receiver.corrupt=0 receiver.bytes="${S[r.sender.bytes]}"
}

# A NIC's ring and BQL cut batches short, also between a decoy and its datagram.
through_a_ring()
{
	use_nic e1000
	family 4
	at_ingress "$B" b0 "$DECOYS counter name seen"
	udp_pair count=1457 frags=17 batch=256 -- size=16-1472 checksum=bad datapath=driver
	expect tx bad_checksums_sent=1457
	expect rx datagrams=1457 duplicates=0 corrupt=0 bad_checksums_accepted=0 lost_by_size=none
	counter "$B" seen
	is "decoys on the wire" "$PACKETS" 1457
}

dccp_sizes()
{
	dccp_path
	verified_run --protocol dccp -l 16-1000 -k 200
	expect r receiver.bytes=$(((16 + 215) * 100))
	is lost_by_size "$(query '.runs[0].directions[0].lost_by_size')" '[]'
}

user_zero_checksums()
{
	offloads "$A" a0 tx off
	rules "$B" "$TEST_DATA udp checksum 0xffff counter name seen"
	verified_run -u -k 120 -l imix --checksum zero "$@"
	counter "$B" seen
	is "checksums of 0xffff" "$PACKETS" 120
}

a_process_rejects_wrong_checksums()
{
	verified_run -u -k 120 -l imix --datapath driver --checksum bad --peer-engine user
	expect r sender.bad_checksums_sent=120 receiver.bad_checksums_accepted=0
	is "the stack's checksum errors" "$(checksum_errors 4)" 120
}

cases=()
for datapath in socket ip driver; do
	for family in 4 6; do
		cases+=("via $datapath every_size $family" "via $datapath imix $family frags=17"
			"via $datapath zero_checksums $family" "via $datapath bad_checksums $family frags=5")
	done
	cases+=("via $datapath the_driver_sees_the_fragments"
		"via $datapath a_byte_limit_over_several_streams")
done
run_cases "${cases[@]}" 'large_datagrams size=65507' 'large_datagrams size=1400 gso=auto' \
	'via ip large_datagrams size=9000' 'tcp_fragments 6 frags=1' 'tcp_fragments 4 frags=17 mss=88' \
	'verified_run -n 3M --frags 5 -l 1-100000 --bidir' 'on user verified_run -n 1M -l 1-5000' \
	'verified_run -u -l imix -n 100001 --datapath driver' the_tool_names_the_size \
	'on user user_zero_checksums' "on user user_zero_checksums --to ${B6//[][]/}" \
	through_a_ring dccp_sizes \
	a_process_rejects_wrong_checksums 'accepted_checksums_fail --peer-datapath driver' \
	'on user truncation_is_caught --payload pattern'
