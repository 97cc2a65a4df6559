#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# iperf3 and iperf 2 against the real programs, and against peers that misbehave

# shellcheck source=lib_loopback.sh
. "$(dirname "$0")/lib_loopback.sh"

COOKIE=abcdefghijklmnopqrstuvwxyz234567abcd

# The figures, and the room that they take, become one letter.
layout()
{
	sed -E 's/ *[0-9][0-9.e+-]*/ N/g; s/[KMG](Bytes|bits)/\1/g; s/ +/ /g; s/ $//' | uniq
}

the_text_is_iperf3s()
{
	local who texts=()

	for who in debian ours; do
		server $who iperf3 tcp -s -1 -B "$FAR" -p "$PORT" -i 0
		call 0 $who iperf3 -c "$FAR" -p "$PORT" -t 1 -i 0 -b 1M -l 1000 "$@"
		ended "$SERVER" 0
		texts+=("$(cat "$TMP"/{command,server}.out | layout)")
	done
	is "the layout" "${texts[1]}" "${texts[0]}"
}

the_json_has_iperf3s_keys()
{
	local who

	for who in debian ours; do
		iperf3_pair $who $who -n 100k -l 1000 -b 20M "$@"
		jq -r 'paths(type != "object" and type != "array") | map(strings) | join(".")' <<<"$OUT" |
			sort -u >"$TMP/$who.keys"
	done
	is "missing keys" "$(comm -23 "$TMP/debian.keys" "$TMP/ours.keys")" ''
}

omitted_seconds_are_left_out()
{
	iperf3_pair "$1" "$2" -u -S 010 -O 1 -t 1 -i 0.5 -l 1000 -b 800k
	holds '.start.test_start.tos == 8' '.intervals[0].sum.omitted' '.intervals[-1].sum.omitted == false' \
		'.end.sum_sent.bytes | . > 0 and . <= 150000' '.end.sum_received.bytes | . > 0 and . < 190000' \
		'.end.sum.lost_packets == 0'
}

units_can_be_chosen()
{
	server ours iperf3 tcp -s -1 -B "$FAR" -p "$PORT" -f K
	call 0 ours iperf3 -c "$FAR" -p "$PORT" -n 3M -f k -T name -B 127.0.0.2 --get-server-output
	matches "the client's row" "$OUT" 'name:  \[ +[0-9]+\] +0.00-[0-9. ]+sec  3.00 MBytes +[0-9.]+ Kbits/sec +receiver'
	matches "the server's row" "$OUT" 'Accepted connection from 127.0.0.2.* KBytes/sec +receiver'
}

a_daemon_serves_until_it_is_told()
{
	call 0 ours iperf3 -s -D -B "$FAR" -p "$PORT" -I "$TMP/pid" --logfile "$TMP/log"
	eventually test -s "$TMP/pid"
	trap 'kill "$(<"$TMP/pid")"' EXIT
	call 0 debian iperf3 -c "$FAR" -p "$PORT" -n 1M
	call 0 debian iperf3 -c "$FAR" -p "$PORT" -n 1M -R
	eventually grep -q 'test #3' "$TMP/log"
	call 1 ours iperf3 -s -D -B "$FAR" -p "$PORT"
	contains "a second daemon" "$ERR" 'already in use'
	kill "$(<"$TMP/pid")"
	trap - EXIT
	eventually test ! -e "$TMP/pid"
}

# interrupted SERVER-WHO CLIENT-WHO server|client
interrupted()
{
	server "$1" iperf3 tcp -s -1 -B "$FAR" -p "$PORT"
	program "$2" iperf3
	spawn client - "${PROGRAM[@]}" -c "$FAR" -p "$PORT" -P 16 -t 86400 -b 100k -i 0.1 --forceflush
	eventually grep -q SUM "$TMP/client.out"
	call 1 debian iperf3 -c "$FAR" -p "$PORT"
	contains "a second client" "$ERR" busy
	if [[ $3 == server ]]; then kill "$SERVER"; else kill "$PID"; fi
	wait
	contains "the client's message" "$(<"$TMP/client.err")" "the $3 has terminated"
	contains "the server's message" "$(<"$TMP/server.err")" "the $3 has terminated"
	is "sockets left" "$(ss -Htn exclude time-wait "sport = $PORT or dport = $PORT")" ''
}

# request JSON   leaves the control connection on descriptor 3
request()
{
	exec 3<>"/dev/tcp/$FAR/$PORT"
	printf '%s\0' $COOKIE >&3
	is "the first state" "$(take 1)" 09
	printf "\\0\\0\\0\\x$(printf %02x ${#1})%s" "$1" >&3
}

the_server_keeps_its_caps()
{
	local each

	server ours iperf3 tcp -s -B "$FAR" -p "$PORT" --max-streams 4 --max-duration 1m \
		--max-rate 1M --max-memory 1M --max-size 200k --allow 127.0.0.1
	for each in '06 "parallel":3,"bidirectional":true' '05 "time":50,"omit":11' \
		'1b "reverse":true' '1b "reverse":true,"bandwidth":600000,"parallel":2' \
		'08 "window":1000000' '07 "len":300000' '0d "sctp":true,"udp":true' '0d "parallel":0' \
		'0d "time":-1' '0d "len":1e99' '0d "num":"many"' '0d "udp":true,"len":4' '0d ]'; do
		request "{${each#* }}"
		is "the answer to ${each#* }" "$(take 5)" "fe000000${each%% *}"
	done
	call 1 ours iperf3 -c "$FAR" -p "$PORT" -P 5
	contains "our client's message" "$ERR" 'too many streams'
	contains "the server's message" "$(<"$TMP/server.err")" "above this server's --max-streams"
	call 1 debian iperf3 -c "$FAR" -p "$PORT" -B 127.0.0.2
	eventually grep -q -e --allow "$TMP/server.err"
}

the_server_outlasts_strangers()
{
	server ours iperf3 tcp -s -B "$FAR" -p "$PORT"
	: <>"/dev/tcp/$FAR/$PORT"
	printf 'GET / HTTP/1.1\r\nHost: localhost\r\nAccept: */*\r\n\r\n' >"/dev/tcp/$FAR/$PORT"
	exec 3<>"/dev/tcp/$FAR/$PORT"
	printf '%s\0\377\377\377\377' $COOKIE >&3
	is "the answer to a huge message" "$(take 2)" 09fe

	request '{"tcp":true}'
	is "the second state" "$(take 1)" 0a
	is "the answer to another cookie" "$(printf 'x%s\0' ${COOKIE:1} | socat -t 9 - "TCP:$FAR:$PORT" | hex)" ff
	is "the answer to another host" "$(printf '%s\0' $COOKIE | socat -t 9 - "TCP:$FAR:$PORT,bind=127.0.0.2" | hex)" ff
	exec 3>&-
	eventually grep -q 'test #3' "$TMP/server.out"

	request '{"udp":true,"reverse":true,"len":100,"bandwidth":8000}'
	is "the second state" "$(take 1)" 0a
	is "what another host gets" "$(printf 9876 | socat -t 0.3 - "UDP:$FAR:$PORT,bind=127.0.0.2")" ''
	exec 4<>"/dev/udp/$FAR/$PORT"
	printf 9876 >&4
	is "what the client gets" "$(timeout "$PATIENCE" dd bs=100 count=1 status=none <&4)" 6789
	is "the next states" "$(take 2)" 0102
	printf '\4\0\0\0\2{}' >&3
	is "the answer to empty results" "$(take 2)" 0dfe
	call 0 debian iperf3 -c "$FAR" -p "$PORT" -n 1M
}

a_reverse_stream_ends_with_the_test()
{
	server ours iperf3 tcp -s -B "$FAR" -p "$PORT"
	request '{"tcp":true,"reverse":true,"len":1000,"num":2500}'
	is "the second state" "$(take 1)" 0a
	exec 4<>"/dev/tcp/$FAR/$PORT"
	printf '%s\0' $COOKIE >&4
	is "the next states" "$(take 2)" 0102
	is "the bytes" "$(head -c 3000 <&4 | wc -c)" 3000
	printf '\4' >&3
	timeout 10 cat <&4 >"$TMP/rest" || fail "the stream did not end"
	is "further bytes" "$(wc -c <"$TMP/rest")" 0
}

a_server_keeps_only_so_many_intervals()
{
	server ours iperf3 tcp -s -1 -J -i 0.01 -B "$FAR" -p "$PORT" --max-memory 7k
	call 0 ours iperf3 -c "$FAR" -p "$PORT" -t 1 -b 1M
	served
	holds '.intervals | length == 2' '.intervals_left_out > 0' '.end.sum_received.bytes > 0'
}

failures_are_json_too()
{
	call 1 ours iperf3 -c "$FAR" -p "$PORT" -J
	holds '.error | test("unable to connect.*refused")' '.intervals == []'
	call 1 ours iperf3 --sctp -u -c "$FAR" -J
	holds '.error | test("only one of -u, --sctp")'
	fake_server "head -c 37 >/dev/null; printf '\\77'"
	call 1 ours iperf3 -c "$FAR" -p "$PORT" -J
	holds '.error | test("unknown control message")'
}

mistakes_are_named()
{
	refuses iperf3 '-F is not supported with -u' -c "$FAR" -F file -u
	refuses iperf3 'only one of -u, --sctp and --mptcp' -c "$FAR" -m -u
	refuses iperf3 '--dscp: ' -c "$FAR" --dscp AF44
	refuses iperf3 '--idle-timeout is for a server' -c "$FAR" --idle-timeout 1
	refuses iperf3 'burst' -c "$FAR" -b 1M/10
	refuses iperf3 '-t needs a value' -c "$FAR" -t
	refuses iperf3 'only one of -t, -n and -k' -c "$FAR" -t 1 -n 1
	refuses iperf3 '-P: ' -c "$FAR" -P 129
	refuses iperf3 '-u is for a client' -s -u -B "$FAR"
	refuses iperf3 '--connect-timeout is for a client' -s -B "$FAR" --connect-timeout 5
	refuses iperf3 'client (-c) or server (-s)'
}

run_cases 'iperf3_tcp debian ours' 'iperf3_tcp ours debian' 'iperf3_tcp peer ours' 'iperf3_tcp ours peer' \
	'iperf3_udp debian ours' 'iperf3_udp ours debian' 'iperf3_udp peer ours' 'iperf3_udp ours peer' \
	'the_text_is_iperf3s -P2' 'the_text_is_iperf3s -u --bidir' \
	the_json_has_iperf3s_keys 'the_json_has_iperf3s_keys -u --bidir' \
	'omitted_seconds_are_left_out debian ours' 'omitted_seconds_are_left_out ours debian' \
	'omitted_seconds_are_left_out ours peer' units_can_be_chosen a_daemon_serves_until_it_is_told \
	'interrupted ours ours client' 'interrupted ours ours server' \
	the_server_keeps_its_caps the_server_outlasts_strangers a_reverse_stream_ends_with_the_test \
	a_server_keeps_only_so_many_intervals failures_are_json_too mistakes_are_named \
	'iperf2_sends tcp' 'iperf2_sends udp' 'iperf2_receives tcp' 'iperf2_receives udp'
