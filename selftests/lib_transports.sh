#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The cases for MPTCP and SCTP that transports.sh and transports_all.sh share.
#
# shellcheck disable=SC2119 # the server needs no options here

# shellcheck source=lib_dialects.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib_dialects.sh"

FELL_BACK='fell back to plain TCP'
SECOND_A4=198.51.100.1
SECOND_B4=198.51.100.2

# sctp_count NAMESPACE NAME   prints one of the stack's own counters
sctp_count()
{
	inside "$1" sed -n "s/^Sctp$2[[:space:]]*//p" /proc/net/sctp/snmp
}

# was_used PROTOCOL CONNECTIONS   by the count of B's stack
was_used()
{
	if [[ $1 == sctp ]]; then
		is "SCTP associations" "$(sctp_count "$B" PassiveEstabs)" "$2"
	else
		is "MPTCP connections" "$(snmp "$B" MPTcpExt MPCapableACKRX)" "$2"
	fi
}

# exact PROTOCOL ADDRESS
exact()
{
	need "$1"
	start rx "$B" protocol="$1" role=sink listen=:5001 streams=2 payload=unique verify=1
	start tx "$A" protocol="$1" "connect=$2:5001" streams=2 payload=unique bytes=1000001
	finish tx rx
	expect tx bytes=1000001 acked_bytes=1000001 copied_bytes=1000001 copy_reason=protocol
	expect rx bytes=1000001 verified_bytes=1000001 corrupt=0 copy_reason=protocol \
		end_reason=peer_closed
	was_used "$1" 2
}

# 2 Mbit/s and 3 Mbit/s from A to B, which announces its second address
two_paths()
{
	need mptcp
	ip link add a1 netns "$A" type veth peer name b1 netns "$B"
	configure "$A" <<-END
		$(quietly_up a1)
		address add $SECOND_A4/24 dev a1
		mptcp limits set subflows 2 add_addr_accepted 2
	END
	configure "$B" <<-END
		$(quietly_up b1)
		address add $SECOND_B4/24 dev b1
		mptcp limits set subflows 2
		mptcp endpoint add $SECOND_B4 signal
	END
	shape "$A" a0 tbf rate 2mbit burst 4k latency 50ms
	shape "$A" a1 tbf rate 3mbit burst 4k latency 50ms
}

# subflow_bytes END KEY ADDRESS   prints what the subflows with that local or remote address carried
subflow_bytes()
{
	query "[.runs[0].directions[0].$1.subflows[] | select(.$2 | startswith(\"$3:\")).bytes] | add"
}

# Headers take 6.4% of each frame, so the two paths carry 4.68 Mbit/s of payload.
two_paths_add_up()
{
	local path device address octets bytes

	two_paths
	serve
	measure --protocol mptcp -t 4 --verify --sndbuf 128k
	note "$ENGINE engine: ${S[r.receiver.bits_per_second]} bit/s"
	is "subflows that joined" "$(snmp "$B" MPTcpExt MPJoinAckRx)" 1
	expect r receiver.bytes="${S[r.sender.acked_bytes]}" receiver.corrupt=0 \
		receiver.bits_per_second=3000000..4800000 line_rate=absent limit.cause=unknown
	timed expect r receiver.bits_per_second=4000000..
	for path in "b0 $B4" "b1 $SECOND_B4"; do
		read -r device address <<<"$path"
		octets=$(device_count "$B" "$device" rx bytes)
		bytes=$(subflow_bytes sender remote "$address")
		within "bytes acknowledged over $device" "$bytes" $((octets * 85 / 100)) "$octets"
		within "bytes received over $device" "$(subflow_bytes receiver local "$address")" \
			"$bytes" "$octets"
	done
}

a_tcp_peer_is_a_failure()
{
	need mptcp
	start tcp-rx "$B" role=sink listen=:5001 persist=1
	start tx "$A" protocol=mptcp connect=$B4:5001 bytes=100k
	fails tx "the connection with $B4:5001 $FELL_BACK"
	expect tx bytes=0

	start rx "$B" protocol=mptcp role=sink listen=:5002
	start tcp-tx "$A" connect=$B4:5002 bytes=100k
	fails rx "$FELL_BACK"
	expect rx bytes=0
}

# with_the_tool PROTOCOL ARGUMENT...
with_the_tool()
{
	need "$1"
	serve
	measure --protocol "$1" -n 2M -P 2 --verify "${@:2}"
	expect r sender.acked_bytes=2097152 receiver.bytes=2097152 receiver.verified_bytes=2097152 \
		receiver.corrupt=0 sender.engine="$ENGINE" receiver.engine="$ENGINE"
	was_used "$1" 2
	[[ $1 == mptcp ]] || return 0
	is "bytes by subflow" "$(query '.runs[0].directions[0] | [.sender, .receiver |
		.subflows[] | [.stream, .bytes, .closed]] | unique')" \
		'[[0,1048576,false],[1,1048576,false]]'
}
