#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The test NIC itself: with its bugs off, it must be a sound driver.
#
# suite: all
# nics: testnic

# shellcheck source=lib_bottleneck.sh
. "$(dirname "$0")/lib_bottleneck.sh"

# total NAMESPACE DEVICE tx|rx COUNTER   over all queues
total()
{
	inside "$1" ethtool -S "$2" | awk "/$3_queue_._$4:/ { sum += \$2 } END { print sum }"
}

carries_verified_traffic()
{
	use_nic testnic
	measure -n 4M -P 16 --verify --payload unique -i 0
	expect r receiver.corrupt=0 receiver.bytes=4194304.. sender.driver=testnic
	within "TSO packets" "$(total "$A" a0 tx tso)" 16 100000
	rules "$B" "$TEST_DATA counter name seen"
	measure -u -k 1000 -b 10M --gso auto --verify --payload unique -i 0
	counter "$B" seen
	expect r receiver.datagrams="$PACKETS" receiver.datagrams=1000 receiver.corrupt=0
	is "wrong checksums" "$(total "$B" b0 rx csum_bad)" 0
}

survives_changes_under_load()
{
	use_nic testnic
	start rx "$B" role=sink listen=:5001 streams=8 verify=1
	start tx "$A" connect=$B4:5001 streams=8 duration=4
	inside "$A" sh -ec 'ethtool -G a0 tx 16 rx 16; ethtool -L a0 combined 1; ethtool -C a0 rx-usecs 50
		ethtool -L a0 combined 8; ip link set a0 mtu 9000; ethtool -K a0 tso off' ||
		fail "a change was refused"
	finish tx rx
	expect rx bytes="${S[tx.bytes]}" corrupt=0
}

has_a_bug_when_asked()
{
	use_nic testnic
	plant drops_length mtu_warning
	! inside "$A" ping -c 1 -W 1 -s $((1025 - 42)) "$B4" || fail "a frame of 1025 bytes was sent"
	inside "$A" ping -c 1 -W 5 -s $((1024 - 42)) "$B4" || fail "a frame of 1024 bytes was lost"
	configure "$A" <<<'link set a0 mtu 1400'
	contains "the kernel's log" "$(dmesg | tail -n 100)" "a0: the planted warning"
}

run_cases carries_verified_traffic survives_changes_under_load has_a_bug_when_asked
