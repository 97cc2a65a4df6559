#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Real drivers, on two emulated cards that are cabled to each other.
#
# suite: all
# nics: 8139cp e100 e1000 e1000e pcnet32 tulip virtio_net

# shellcheck source=lib_bottleneck.sh
. "$(dirname "$0")/lib_bottleneck.sh"

# has_counted NAMESPACE DEVICE COLUMN LEAST   some drivers take two seconds to
has_counted()
{
	(($(counted "${@:1:3}") >= $4))
}

# copies_are_reported BYTES   as what the device can do implies
copies_are_reported()
{
	local features

	features=$(inside "$A" ethtool -k a0)
	if [[ $features == *$'\nscatter-gather: on'* && $features == *'tx-checksumming: on'* ]]; then
		expect r sender.zerocopy_bytes="$1" sender.copied_bytes=0
	else
		expect r sender.zerocopy_bytes=0 sender.copied_bytes="$1" sender.copy_reason=device
	fi
	expect r receiver.copied_bytes=0
}

carries_verified_payload()
{
	local bytes packets version

	use_nic "$1"
	bytes=$(counted "$B" b0 2)
	measure -n 1M --verify --payload random -i 0
	expect r receiver.bytes=1048576 receiver.corrupt=0 sender.driver="$1" loopback=false
	copies_are_reported 1048576
	eventually has_counted "$B" b0 2 $((bytes + 1048576))
	version=$(inside "$A" ethtool -i a0 | sed -n 's/^\(version\|bus-info\): //p' | xargs)
	is facts "$(direction '.sender.facts.devices[0] |
		[.name, .driver, .driver_version, .bus, .interrupts > 0, .module] | join(" ")')" \
		"a0 $1 $version true true"

	packets=$(counted "$B" b0 3)
	rules "$B" "$TEST_DATA counter name seen"
	measure -u -k 200 -b 5M --verify --payload random -i 0
	counter "$B" seen
	expect r receiver.datagrams="$PACKETS" receiver.datagrams=200 receiver.lost=0 receiver.corrupt=0
	copies_are_reported $((200 * 1472))
	eventually has_counted "$B" b0 3 $((packets + PACKETS))
}

# A stamp that changed under the NIC would show as a duplicate, or as a bad checksum.
recycles_skbs()
{
	local size

	use_nic "$1"
	at_ingress "$B" b0 "$DATA counter name seen"
	for size in 16 18 1472; do
		inside "$B" nft reset counters >/dev/null
		via driver transfer udp count=600 size=$size rate=$((2000 / SLOWER))pps -- verify=1
		counter "$B" seen
		expect rx datagrams="$PACKETS" datagrams=600 lost=0 duplicates=0 reordered=0 corrupt=0
		# A driver may pad a short frame, which is then built again.
		((size == 16)) || expect tx skbs_built=1..300
		remove tx && remove rx
	done

	# Unpaced, the receiving card's ring may overflow, and QEMU then drops or reorders.
	inside "$B" nft reset counters >/dev/null
	via driver transfer udp count=$((5000 / SLOWER)) size=100 -- verify=1 idle_timeout=$((4 * SLOWER))
	counter "$B" seen
	expect rx datagrams="$PACKETS" datagrams=1.. duplicates=0 corrupt=0
	expect tx datagrams=$((5000 / SLOWER))
	note "$1: $PACKETS arrived; ${S[tx.skbs_built]} skbs, ${S[tx.calls]} doorbells"
}

# 8139cp maps each fragment whole, as the drivers do that have 16 bits for its length.
fragments_are_at_most_32_kib()
{
	local tracing=/sys/kernel/debug/tracing

	[[ -d $tracing/events/dma/dma_map_page ]] || skip "this kernel does not trace DMA mappings"
	need_disruption
	use_nic 8139cp
	echo 'size > 16384' >$tracing/events/dma/dma_map_page/filter
	echo 1 >$tracing/events/dma/dma_map_page/enable
	transfer tcp bytes=4M -- verify=1
	echo 0 >$tracing/events/dma/dma_map_page/enable
	expect rx bytes=$((4 << 20)) corrupt=0
	is "the largest mapping" "$(grep -o 'size=[0-9]*' $tracing/trace | sort -t= -nk2 | tail -n 1)" \
		size=32768
}

the_link_is_as_ethtool_says()
{
	use_nic e1000e
	try -u -k 100 -b 10M
	contains ethtool "$(inside "$A" ethtool a0 | xargs)" "$(direction '.sender.facts.devices[0] |
		"Speed: \(.speed_bits_per_second / 1e6)Mb/s Duplex: \(.duplex | sub("^f"; "F"))"')"
	is ceiling "$(direction '.ceiling_bits_per_second | round')" 957087126
	is "PCIe" "$(direction '.sender.facts.devices[0].pcie | [.gigatransfers, .lanes, .bits_per_second]')" \
		'[2.5,1,2000000000]'
	within "the driver's own count" "$(direction '.sender.facts.devices[0].driver_counters.tx_packets')" 107 115

	offloads "$A" a0 sg off
	measure -n 100k
	copies_are_reported 102400
	expect r sender.copy_reason=device
}

cases=()
for driver in 8139cp e100 e1000 e1000e pcnet32 tulip virtio_net; do
	cases+=("carries_verified_payload $driver" "recycles_skbs $driver")
done
run_cases "${cases[@]}" fragments_are_at_most_32_kib the_link_is_as_ethtool_says
