#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# ttcp, nttcp and lmbench: each end against the other, and byte by byte

# shellcheck source=lib_loopback.sh
. "$(dirname "$0")/lib_loopback.sh"

# datagram TEXT [PORT]
datagram()
{
	printf %b "$1" >"/dev/udp/$FAR/${2:-$PORT}"
}

has_size()
{
	(($(stat -c %s "$1") >= $2))
}

ttcp_sends_markers()
{
	spawn server - socat -u "UDP-RECV:$PORT,bind=$FAR" -
	eventually listening - udp "$PORT"
	call 0 ours ttcp -tsu -p "$PORT" -l 6 -n 2 "$@" "$FAR"
	eventually has_size "$TMP/server.out" 36
	is "the wire" "$(<"$TMP/server.out")" ' !"# !"#$% !"#$% !"# !"# !"# !"# !"#'
}

ttcp_needs_no_start_marker()
{
	server ours ttcp udp -rsu -p "$PORT" --bind "$FAR"
	datagram 12345
	datagram 1234567
	datagram x
	datagram 1234
	served
	ttcp_said r 12
}

ttcp_is_a_pipe()
{
	head -c 3000001 /dev/urandom >"$TMP/data"
	server ours ttcp tcp -r -B -l 10240 -p "$PORT" --bind "$FAR"
	call 0 ours ttcp -t -p "$PORT" "$FAR" < <(head -c 5 "$TMP/data"; sleep 0.1; tail -c +6 "$TMP/data")
	ttcp_said t 3000001
	ended "$SERVER" 0
	cmp "$TMP/data" "$TMP/server.out" || fail "other bytes came out"
	OUT=$(<"$TMP/server.err") ttcp_said r 3000001

	server ours ttcp tcp -r -A 64 -O 3 -v -p "$PORT" --bind "$FAR"
	call 0 ours ttcp -t -p "$PORT" "$FAR" <"$TMP/data"
	ended "$SERVER" 0
	cmp "$TMP/data" "$TMP/server.out" || fail "other bytes came out of a file"
	is "the buffer's offset" $(($(sed -n 's/.*buffer address //p' "$TMP/server.err") % 64)) 3
}

ttcp_pipes_datagrams()
{
	server ours ttcp udp -r -u -l 5 -p "$PORT" --bind "$FAR"
	call 0 ours ttcp -t -u -p "$PORT" "$FAR" <<<'a long line'
	eventually has_size "$TMP/server.out" 28
	kill "$SERVER"
	ended "$SERVER" 1
	is "what came" "$(<"$TMP/server.out")" $'a long line\n !"# !"# !"# !"#'
	contains "the report" "$(<"$TMP/server.err")" 'ttcp-r: 28 bytes'
}

# A kilobit is 1024 bits there.
ttcp_sends_to_a_discard_port()
{
	fake_server 'exec wc -c >count'
	call 0 ours ttcp -t -s -v -f k -n 1 -l 128 -p "$PORT" "$FAR"
	wait
	is "bytes" "$(<"$TMP/count")" 128
	matches "the rate" "$OUT" '= ([0-9]+)\.[0-9]+ Kbit/sec.*Kbit/cpu sec.*1 I/O calls.*calls/sec = ([0-9]+)'
	is "kilobits a second" "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"
}

ttcp_fails_aloud()
{
	refuses ttcp $'connection refused\nerrno=111' -t -s -p "$PORT" "$FAR"
	program ours ttcp
	"${PROGRAM[@]}" -r -p "$PORT" --bind "$FAR" >/dev/full 2>"$TMP/server.err" &
	eventually listening - tcp "$PORT"
	echo data >"/dev/tcp/$FAR/$PORT"
	ended $! 1
	contains "the message" "$(<"$TMP/server.err")" 'cannot write standard output'
}

nttcp_asks_as_the_original()
{
	# shellcheck disable=SC2016 # for the script
	fake_server 'read -r line; echo "$line" >request; read -r line; echo "$line" >port
		printf 12345678 >/dev/tcp/127.0.0.1/${line#* }; echo "1 the row"'
	NTTCP_REM_OPT=-w8 call 0 ours nttcp -r -D -p "$PORT" -l 4 -n 2 -g 7 -f '%b@' "$FAR" -T
	is "the request" "$(<"$TMP/request")" 'nttcp@-t@-D@-w8@-l4@-n2@-f@%b\@@-g7@-N1@-T'
	matches "the port" "$(<"$TMP/port")" '^dataport: [0-9]+$'
	is "the rows" "$OUT" $'l8@\n1 the row'
}

# ask LINE   leaves the control connection on descriptor 3, and its first line in ANSWER
ask()
{
	exec 3<>"/dev/tcp/$FAR/$PORT"
	echo "$1" >&3
	read -r -t "$PATIENCE" ANSWER <&3
}

nttcp_answers_as_the_original()
{
	server ours nttcp tcp -i -p "$PORT" --bind "$FAR"
	ask 'nttcp@-r@-l8@-n2@-u@-f@%4b%2c@-N3'
	for text in x x stranger; do
		printf %s $text | socat -u - "UDP:$FAR:${ANSWER#dataport: },bind=127.0.0.2"
	done
	for text in 1234 12345678 12345 1234; do
		datagram $text "${ANSWER#dataport: }"
	done
	is "the row" "$(cat <&3)" '3  13 3'

	# These bytes are what nttcp 1.47 sends.
	PORT=$((PORT + 1)) fake_server 'exec cat >data'
	ask $'nttcp@-t@-l8@-n2@-c@-f@%b\ndataport: '$((PORT + 1))
	is "the row" "$ANSWER" 116
	wait "$SERVER"
	is "the pattern" "$(hex <"$TMP/data")" 1472baa5935b4c7b3df37df0ae953907
}

nttcp_serves_under_inetd()
{
	fake_server "exec $(realpath "$SOCKGEN") nttcp --engine user"
	call 0 ours nttcp -p "$PORT" -n 10 "$FAR"
	nttcp_said 1 40960
	ended "$SERVER" 0
}

nttcp_keeps_its_caps()
{
	local each

	server ours nttcp tcp -i -p "$PORT" --bind "$FAR" --max-size 8k --max-rate 1M --max-duration 1m \
		--max-memory 1M --allow 127.0.0.1
	for each in '--max-size @-r@-l9000' '--max-rate @-t' '--max-duration @-t@-g1000000' \
		'--max-memory @-r@-w9000' '-m @-t@-m127.0.0.2:9' '-f: @-r@-f%s' '-l: @-r@-l-1' \
		'request @-t@127.0.0.2' "1022 @$(printf %2000s '')"; do
		ask "nttcp${each#* }"
		contains "the answer" "$ANSWER" "${each%% *}"
	done
	call 1 ours nttcp -p "$PORT" --bind 127.0.0.2 "$FAR"
	contains "the refusal" "$OUT" --allow
}

lmbench_clients_ask_as_the_originals()
{
	fake_server 'head -c 4 >request; exec cat'
	ENOUGH=1000 call 0 ours lat_tcp --port "$PORT" -m 258 -N 1 "$FAR"
	is "lat_tcp's request" "$(hex <"$TMP/request")" 00000102
	wait
	fake_server 'head -c 6 >request; exec cat /dev/zero'
	ENOUGH=1000 call 0 ours bw_tcp --port "$PORT" -W 0 -N 1 -M 64k "$FAR"
	is "bw_tcp's request" "$(hex <"$TMP/request")" 363535333600
	contains "its line" "$ERR" '0.065536 '

	spawn server - socat -u "UDP-RECV:$PORT,bind=$FAR" -
	eventually listening - udp "$PORT"
	call 0 ours lat_udp --port "$PORT" -S "$FAR"
	spawn client - "${PROGRAM[@]}" --port "$PORT" -m 6 "$FAR"
	eventually has_size "$TMP/server.out" 28
	matches "lat_udp's datagrams" "$(hex <"$TMP/server.out")" \
		^fffffffffffffffefffffffdfffffffc000000000000000000010000
}

# Two fit a repetition only in part, which must not count as whole.
lmbench_times_whole_round_trips()
{
	# shellcheck disable=SC2016 # for the script
	fake_server 'head -c 4 >/dev/null; while [[ $(head -c 1 | wc -c) == 1 ]]; do sleep 0.1; printf x; done'
	ENOUGH=150000 call 0 ours lat_tcp --port "$PORT" -N 1 "$FAR"
	matches "the line" "$ERR" ': ([0-9]+)\.'
	within "microseconds" "${BASH_REMATCH[1]}" 100000 10000000
}

lat_tcp_answers()
{
	lmbench_server ours lat_tcp --port "$PORT" --bind "$FAR"
	printf '\377\377\377\377' >"/dev/tcp/$FAR/$PORT"
	eventually grep -q -e --max-size "$TMP/server.err"
	exec 3<>"/dev/tcp/$FAR/$PORT"
	printf '\0\0\0\3abcdef' >&3
	is "two replies" "$(take 6)" 000000000000
}

bw_tcp_answers()
{
	lmbench_server ours bw_tcp --port "$PORT" --bind "$FAR"
	printf 'GET /\0' >"/dev/tcp/$FAR/$PORT"
	eventually grep -q 'not a message size' "$TMP/server.err"
	exec 3<>"/dev/tcp/$FAR/$PORT"
	printf '10485760\0' >&3
	is "the stream" "$(take 4)" 00000000
}

reply()
{
	timeout "$PATIENCE" dd bs=100 count=1 status=none <&3 | hex
}

lat_udp_answers_and_never_amplifies()
{
	lmbench_server ours lat_udp --port "$PORT" --bind "$FAR"
	exec 3<>"/dev/udp/$FAR/$PORT"
	printf '\0\0\0\0\0\0' >&3
	is "the first reply" "$(reply)" 000000000000
	printf '\0\0\0\1' >&3
	printf '\0\0\1\2\0\0' >&3
	is "the next reply" "$(reply)" 000001020000
	printf '\0\0\0\0' | socat -u - "UDP:$FAR:$PORT,bind=127.0.0.2:$PORT"
	eventually grep -q "may be a server's" "$TMP/server.err"
}

mistakes_are_named()
{
	refuses ttcp '-d is not supported' -t -d "$FAR"
	refuses ttcp '--frob is not supported' -t --frob "$FAR"
	refuses ttcp '-t needs a host' -t -s
	refuses ttcp "-l: " -t -l many "$FAR"
	refuses ttcp 'service code' -t -ctoolong "$FAR"
	refuses ttcp 'not --engine kernel' -r --bind "$FAR" --engine kernel
	refuses nttcp '-R is not supported' -R 5 "$FAR"
	refuses nttcp 'a word of its own' -tu "$FAR"
	refuses nttcp multicast "$FAR" 127.0.0.2
	refuses nttcp 'would be a marker' -u -l 4 "$FAR"
	refuses lat_tcp '-M is not supported' -M 1 "$FAR"
	refuses lat_udp '-m: ' -m 3 "$FAR"
	refuses ttcp '--allow is for' -r --bind "$FAR" --allow 127.0.0.1
	refuses nttcp '--max-rate is for' --max-rate 1M "$FAR"
	refuses nttcp '-w does not go with -i' -i --bind "$FAR" -w 512
	refuses lat_tcp '-m does not go with -s' -s --bind "$FAR" -m 5
	refuses bw_tcp 'give one of'
	exits 0 '' "$SOCKGEN" ttcp --help
}

run_cases 'ttcp_moves_a_pattern ours ours' ttcp_sends_markers 'ttcp_sends_markers -A4096 -O1' \
	ttcp_needs_no_start_marker ttcp_is_a_pipe ttcp_pipes_datagrams ttcp_sends_to_a_discard_port \
	ttcp_fails_aloud 'nttcp_both_ways ours ours' 'nttcp_compares ours ours' nttcp_asks_as_the_original \
	nttcp_answers_as_the_original nttcp_serves_under_inetd nttcp_keeps_its_caps \
	'lmbench_measures ours ours '{lat_tcp,lat_udp,bw_tcp} \
	lmbench_clients_ask_as_the_originals lmbench_times_whole_round_trips lat_tcp_answers bw_tcp_answers \
	lat_udp_answers_and_never_amplifies mistakes_are_named
