#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Stopping, failing, starting again, and leaving nothing behind.
#
# suite: ci

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

black_hole()
{
	rules "$A" 'iifname a0 drop'
	rules "$B" 'iifname b0 drop'
}

# Puts the flow f into a state.
bring_to()
{
	local protocol=$1 rate=0

	need "$protocol"
	# A slow machine cannot drain full queues in the time that a stop allows.
	! is_slow || rate=500k
	case $2 in
	idle) flow f "$A" protocol="$protocol" ;;
	listening) start f "$A" protocol="$protocol" role=sink listen=:5001 ;;
	connecting)
		black_hole
		start f "$A" protocol="$protocol" role=sink connect=$B4:5001 streams=20 idle_timeout=never
		;;
	running)
		start rx "$B" protocol="$protocol" role=sink listen=:5001 streams=4
		start f "$A" protocol="$protocol" connect=$B4:5001 duration=forever streams=4 rate=$rate
		eventually has_reached rx bytes 100000
		;;
	draining)
		shape "$A" a0 tbf rate 8kbit burst 2k limit 1m
		start rx "$B" protocol="$protocol" role=sink listen=:5001
		start f "$A" protocol="$protocol" connect=$B4:5001 bytes=60k sndbuf=1M idle_timeout=never
		;;
	esac
	eventually is_in f "$2"
}

no_workers()
{
	! grep -qs "^sockgen/[0-9]*:test$$-" /proc/[0-9]*/comm
}

nothing_is_left()
{
	[[ ! -d $ROOT/test$$-rx ]] || remove rx
	no_workers || fail "a worker is left"
	# Neither an open socket, nor a closed one that goes on sending
	is "sockets left" "$(ss -N "$A" -Htuna exclude time-wait exclude fin-wait-2 |
		awk '$4 > 1 || $2 ~ /ESTAB|LISTEN|UNCONN|SYN/')" ""
	[[ ! -e /proc/net/sctp ]] || is "SCTP endpoints left" "$(inside "$A" tail -n +2 /proc/net/sctp/eps)" ""
}

stop_in_state()
{
	bring_to "$@"
	promptly 1000 put f control=stop
	sample f
	if [[ $2 == idle ]]; then
		expect f state=idle
	else
		expect f state=done end_reason=stopped
	fi
	if [[ $2 == running ]] && ! is_byte_stream "$1"; then
		finish rx
		expect rx tail_unknown=0 lost=$((${S[f.datagrams]} - ${S[rx.datagrams]}))
	fi
	nothing_is_left
}

rmdir_in_state()
{
	bring_to "$@"
	promptly 1000 remove f
	nothing_is_left
}

# reconnect_ends stop|rmdir ROLE busy|waiting   the replier is in B, and the requester in A
reconnect_ends()
{
	local name=rx

	[[ $2 == replier ]] || name=tx
	start rx "$B" role=reply listen=:5001 reconnect=2 streams=4 idle_timeout=never
	start tx "$A" role=request connect=$B4:5001 reconnect=2 streams=4 duration=forever \
		idle_timeout=never
	eventually has_reached tx connections 20
	[[ $3 == busy ]] || black_hole
	if [[ $1 == stop ]]; then
		promptly 1000 put $name control=stop
		finish $name
		expect $name end_reason=stopped connections=20..
	else
		promptly 1000 remove $name
	fi
	[[ $name == tx ]] || remove tx
	nothing_is_left
	nothing_is_reserved_after_removal
}

a_reconnecting_flow_starts_again()
{
	local count

	start rx "$B" role=reply listen=:5001 reconnect=1 persist=1
	flow tx "$A" role=request connect=$B4:5001 reconnect=1
	for count in 2 3 4; do
		put tx count=$count control=start
		finish tx
		expect tx connections=$count failed_connections=0
		eventually has_reached rx connections $count
		put rx control=stop
		finish rx
		expect rx connections=$count
		put rx control=start
	done
}

a_stopped_tcp_flow_still_adds_up()
{
	start rx "$B" role=sink listen=:5001
	start tx "$A" connect=$B4:5001 duration=forever rate=10M
	eventually has_reached rx bytes 100000
	put tx control=stop
	finish tx rx
	expect tx acked_bytes="${S[tx.bytes]}"
	expect rx bytes="${S[tx.bytes]}"
}

# a_dead_peer PROTOCOL RATE
a_dead_peer()
{
	need "$1"
	start rx "$B" protocol="$1" role=sink listen=:5001 idle_timeout=1.5
	start tx "$A" protocol="$1" connect=$B4:5001 duration=forever idle_timeout=1.5 rate="$2" size=1000
	eventually has_reached rx bytes 20000
	black_hole
	promptly 2200 eventually is_in rx 'done|failed'
	if [[ $1 == udp ]]; then
		is_in tx running || fail "a UDP sender has no peer to miss, but is $VALUE"
	else
		promptly 700 fails tx 'no progress within idle_timeout (1500ms)'
		expect tx bytes=20000..
	fi
	if is_byte_stream "$1"; then
		fails rx "receiving from $A4:"
		expect tx acked_bytes="1..${S[rx.bytes]}"
	else
		finish rx
		expect rx end_reason=idle_timeout tail_unknown=1
	fi
	expect rx bytes=20000..
}

a_peer_that_never_reads()
{
	spawn socat "$B" socat -u EXEC:'sleep 100' TCP-LISTEN:5001,rcvbuf=8192
	eventually listening "$B" tcp 5001
	start tx "$A" connect=$B4:5001 idle_timeout=1
	fails tx 'no progress'
	expect tx acked_bytes="1..$((${S[tx.bytes]} - 1))"
	nothing_is_left
}

nobody_listens()
{
	need "$1"
	start f "$A" protocol="$1" role=sink connect=$B4:5001
	fails f "$B4:5001 ($1): connection refused"
}

nobody_answers()
{
	need "$1"
	black_hole
	start f "$A" protocol="$1" role=sink connect=$B4:5001 idle_timeout=500ms
	fails f "$B4:5001 ($1)"
}

a_listener_waits_for_its_first_peer()
{
	start rx "$B" protocol="$1" role=sink listen=:5001 idle_timeout=100ms
	sleep 0.5
	is_in rx listening || fail "it is $VALUE"
}

too_few_streams_come()
{
	start rx "$B" role=sink listen=:5001 streams=3 idle_timeout=1
	start tx "$A" connect=$B4:5001 streams=2 bytes=100
	fails rx 'only 2 of 3 streams'
	expect rx bytes=100
}

a_listener_takes_more_than_it_expects()
{
	start rx "$B" role=sink listen=:5001
	start tx "$A" connect=$B4:5001 streams=5 duration=500ms rate=1M
	finish tx rx
	expect rx streams=5 bytes="${S[tx.bytes]}"
}

persist_outlasts_a_failed_stream()
{
	start rx "$B" role=sink listen=:5001 persist=1 idle_timeout=500ms
	spawn peer "$A" "$PEER" tcp connect $B4 5001 hold
	eventually has_reached rx failed_streams 1
	start tx "$A" connect=$B4:5001 bytes=1000
	finish tx
	eventually is_in rx listening
	put rx control=stop
	finish rx
	expect rx streams=2 failed_streams=1 bytes=1000 end_reason=stopped
}

a_persistent_sender_serves_each_peer()
{
	local round

	start tx "$A" protocol="$1" listen=:5001 persist=1 count=10 size=100
	flow rx "$B" protocol="$1" role=sink connect=$A4:5001
	for round in 1 2 3; do
		put rx control=start
		finish rx
		is "bytes in round $round" "${S[rx.bytes]}" 1000
	done
}

a_finished_flow_starts_again()
{
	local count

	transfer "$1" count=1 size=100
	for count in 2 3 4; do
		put rx control=start
		put tx count=$count control=start
		finish tx rx
		expect rx bytes=$((100 * count)) streams=1
	done
}

b0_is_gone()
{
	! ip -n "$B" link show b0 >/dev/null 2>&1
}

# Deleting one end of a veth pair's namespace takes the other end with it.
a_finished_flow_holds_no_namespace()
{
	transfer udp count=1
	ip netns delete "$A"
	eventually b0_is_gone
	refused tx control=start 'not on the network' 'namespace has been deleted'
	sample tx
	expect tx datagrams=1
}

the_device_is_deleted()
{
	need "$1"
	start rx "$B" protocol="$1" role=sink listen=:5001 idle_timeout=1
	start tx "$A" protocol="$1" connect=$B4:5001 duration=forever idle_timeout=1
	eventually has_reached rx bytes 100000
	configure "$A" <<<'link delete a0'
	fails tx "$B4:5001 ($1)"
	# An MPTCP socket has no route of its own.
	expect tx bytes=100000.. "device=$([[ $1 == mptcp ]] && echo absent || echo a0)"
	eventually is_in rx 'done|failed'
}

racing_writers()
{
	local racer end=$((SECONDS + 3))

	start rx "$B" role=sink listen=:5001 persist=1
	flow f "$A" connect=$B4:5001 streams=3
	for racer in 'echo start >control' 'echo start >control' 'echo stop >control' \
		'cat stats stream_stats' 'echo 2 >streams'; do
		(
			cd "$DIR" || exit
			while ((SECONDS < end)); do
				eval "$racer"
			done >/dev/null 2>&1
		) &
	done
	sleep 1.5
	remove f || fail "rmdir failed"
	wait
	sample rx
	expect rx streams=1..
	nothing_is_left
}

rmmod_with_pages_in_flight()
{
	need_reloading
	netem delay 1500ms
	spawn peer "$B" "$PEER" udp listen 0.0.0.0 5001 receive
	eventually grep -qs ready "$TMP/peer.err"
	start tx "$A" protocol=udp connect=$B4:5001 count=100
	rmmod sockgen 2>/dev/null && fail "the module unloaded under a flow"
	finish tx
	remove tx
	rmmod sockgen || fail "the module did not unload"
	insmod "$MODULE" || fail "the module did not load again"
	wait "$PID"
	load peer "$TMP/peer.out"
	expect peer datagrams=100 wrong=0 jumps=0
}

cases=()
for protocol in ${MORE_PROTOCOLS:-tcp udp dccp}; do
	for state in listening connecting running draining; do
		cases+=("stop_in_state $protocol $state" "rmdir_in_state $protocol $state")
	done
	cases+=("a_dead_peer $protocol $((1000 / SLOWER))k" "nobody_listens $protocol" "nobody_answers $protocol"
		"a_finished_flow_starts_again $protocol" "the_device_is_deleted $protocol")
done
if [[ $MORE_PROTOCOLS ]]; then
	run_cases "${cases[@]}" a_reconnecting_flow_starts_again \
		"reconnect_ends "{stop,rmdir}" "{requester,replier}" "{busy,waiting}
	exit
fi
run_cases "stop_in_state tcp idle" "${cases[@]}" a_stopped_tcp_flow_still_adds_up "a_dead_peer tcp 0" \
	a_peer_that_never_reads "a_listener_waits_for_its_first_peer tcp" \
	"a_listener_waits_for_its_first_peer udp" too_few_streams_come \
	a_listener_takes_more_than_it_expects persist_outlasts_a_failed_stream \
	"a_persistent_sender_serves_each_peer tcp" "a_persistent_sender_serves_each_peer udp" \
	a_finished_flow_holds_no_namespace racing_writers rmmod_with_pages_in_flight
