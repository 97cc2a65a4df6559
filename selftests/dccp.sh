#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# DCCP, with both of its congestion controls.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

LARGE='dccp dport 5001 meta length > 500'

# exact CCID ADDRESS SIZE
exact()
{
	dccp_path
	rules "$B" "$LARGE counter name seen"
	start rx "$B" protocol=dccp role=sink listen=:5001 dccp_ccid="$1" verify=1
	start tx "$A" protocol=dccp "connect=$2:5001" dccp_ccid="$1" count=1000
	finish tx rx
	counter "$B" seen
	is "on the wire" "$PACKETS" 1000
	expect tx datagrams=1000 size="$3" copied_bytes=$((1000 * $3)) zerocopy_bytes=0 copy_reason=protocol
	expect rx datagrams=1000 bytes=$((1000 * $3)) lost=0 corrupt=0 tail_unknown=0 copied_bytes=0
}

the_ccid_is_the_one_asked_for()
{
	dccp_path
	start rx "$B" protocol=dccp role=sink listen=:5001 dccp_ccid=3
	start tx "$A" protocol=dccp connect=$B4:5001 dccp_ccid=2 idle_timeout=2
	fails tx "cannot connect to $B4:5001 (dccp)"
}

loss_is_counted()
{
	dccp_path
	rules "$B" "$LARGE numgen inc mod 100 { 0, 99 } counter name dropped drop"
	transfer dccp dccp_ccid="$1" count=500 size=1000 -- dccp_ccid="$1"
	counter "$B" dropped
	is "dropped by nftables" "$PACKETS" 10
	expect rx datagrams=490 lost=10 tail_unknown=0
}

through_netem()
{
	dccp_path
	netem delay 1ms loss 1% duplicate 2% reorder 2%
	rules "$B" "$LARGE counter name seen"
	transfer dccp count=500 size=1000 -- verify=1
	counter "$B" seen
	expect rx corrupt=0 lost=$((500 - ${S[rx.datagrams]})) datagrams=400..500
	is "arrivals" $((${S[rx.datagrams]} + ${S[rx.duplicates]})) "$PACKETS"
}

sink_connects()
{
	need_dccp
	start tx "$A" protocol=dccp listen=:5001 count=300 streams=3 dccp_service=42
	start rx "$B" protocol=dccp role=sink connect=$A4:5001 streams=3 dccp_service=42 verify=1
	finish tx rx
	expect rx datagrams=300 bytes=427200 lost=0 corrupt=0 streams=3
}

the_service_code_must_match()
{
	need_dccp
	start rx "$B" protocol=dccp role=sink listen=:5001 dccp_service=42
	start tx "$A" protocol=dccp connect=$B4:5001 dccp_service=43
	fails tx 'service code'
}

too_large_for_the_path()
{
	need_dccp
	start rx "$B" protocol=dccp role=sink listen=:5001
	start tx "$A" protocol=dccp connect=$B4:5001 size=1425
	fails tx 'above 1424'
}

says_when_it_is_missing()
{
	flow f "$A" connect=$B4:5001
	if ! grep -q '^protocols.*dccp' $ROOT/features; then
		refused f protocol=dccp 'Protocol not supported' 'built without dccp'
		return
	fi
	[[ ! -d /sys/module/dccp_ipv4 ]] || skip "DCCP is loaded already"
	put f protocol=dccp
	if echo start 2>/dev/null >"$DIR/control"; then
		skip "this kernel loads DCCP by itself"
	fi
	refused f control=start 'Protocol not supported' 'modprobe -a dccp_ipv4 dccp_ipv6'
}

run_cases says_when_it_is_missing "exact 2 $B4 1424" "exact 3 $B4 1424" "exact 2 $B6 1404" \
	"exact 3 $B6 1404" the_ccid_is_the_one_asked_for "loss_is_counted 2" "loss_is_counted 3" \
	through_netem sink_connects the_service_code_must_match too_large_for_the_path
