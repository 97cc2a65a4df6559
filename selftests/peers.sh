#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Against plain socket programs, for each protocol and direction.
#
# suite: ci

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

peer_is_ready()
{
	grep -qs ready "$TMP/peer.err"
}

# meet PROTOCOL listen|connect PEER-ARGUMENT...   the verb is the peer's; f is set up
meet()
{
	if [[ $2 == listen ]]; then
		spawn peer "$B" "$PEER" "$1" listen 0.0.0.0 5001 "${@:3}"
		eventually peer_is_ready
		put f connect=$B4:5001 control=start
	else
		put f listen=:5001 control=start
		spawn peer "$B" "$PEER" "$1" connect $A4 5001 "${@:3}"
	fi
	finish f
	wait "$PID" || fail "the peer failed"
	load peer "$TMP/peer.out"
}

we_send()
{
	need "$1"
	flow f "$A" protocol="$1" count=500 size=1000 first_sequence=11
	meet "$1" "$2" receive
	expect f bytes=500000
	expect peer bytes=500000 wrong=0
	[[ $1 == tcp ]] || expect peer datagrams=500 markers=7 announced=500
	# DCCP also transmits from whichever CPU takes an acknowledgment, so may reorder.
	[[ $1 != udp ]] || expect peer first=11 last=510 jumps=0
}

we_sink()
{
	local items=(1-200)

	need "$1"
	[[ $1 != udp ]] || items+=(e200)
	flow f "$A" protocol="$1" role=sink verify=1
	meet "$1" "$2" send 1000 "${items[@]}"
	expect f bytes=200000 corrupt=0
	[[ $1 == tcp ]] || expect f datagrams=200 lost=0
}

one_wrong_bit_is_found()
{
	need "$1"
	flow f "$A" protocol="$1" role=sink verify=1
	meet "$1" connect send 1000 1-100 x101 102-200
	expect f corrupt=1
}

# The urgent byte is taken out of the stream, so what follows it is shifted.
urgent_data_does_not_stall_a_sink()
{
	flow f "$A" role=sink verify="$1"
	meet tcp connect send 1000 1-10 u 11-20
	expect f bytes=20000
}

socat_gets_the_documented_pattern()
{
	spawn socat "$B" socat -u TCP-LISTEN:5001 "CREATE:$TMP/got"
	eventually listening "$B" tcp 5001
	start tx "$A" connect=$B4:5001 bytes=200000
	finish tx
	wait "$PID"
	awk 'BEGIN { for (i = 0; i < 200000; i++) printf "%c", 32 + i % 65536 % 95 }' >"$TMP/wanted"
	cmp "$TMP/got" "$TMP/wanted" || fail "socat got other bytes"
}

socat_sends()
{
	head -c 100000 /dev/zero >"$TMP/zeros"
	start rx "$B" protocol="$1" role=sink listen=:5001 header=none payload=zero verify=1 idle_timeout=2
	inside "$A" socat -u -b 1000 "OPEN:$TMP/zeros" "$1:$B4:5001"
	finish rx
	expect rx bytes=100000 corrupt=0
}

a_peer_that_echoes()
{
	spawn socat "$B" socat TCP-LISTEN:5001,rcvbuf=65536,sndbuf=65536 EXEC:cat
	eventually listening "$B" tcp 5001
	start tx "$A" connect=$B4:5001 bytes=3M rcvbuf=16k
	finish tx
	expect tx acked_bytes=3145728
}

cases=()
for protocol in tcp udp dccp; do
	for verb in listen connect; do
		cases+=("we_send $protocol $verb" "we_sink $protocol $verb")
	done
done
run_cases "${cases[@]}" "one_wrong_bit_is_found tcp" "one_wrong_bit_is_found dccp" \
	"urgent_data_does_not_stall_a_sink 0" "urgent_data_does_not_stall_a_sink 1" \
	socat_gets_the_documented_pattern "socat_sends tcp" "socat_sends udp" a_peer_that_echoes
