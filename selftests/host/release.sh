#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The first release as client and as server, and every key, type and steady value of
# the JSON that it prints.
#
# suite: ci

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"
# shellcheck source=../lib_release.sh
. "$HERE/lib_release.sh"

ALL_PAIRS='new/new old/new new/old'
declare -A ADDRESS

# servers ARGUMENT...   an old and a new one
servers()
{
	local who

	for who in old new; do
		"${TOOL[$who]}" serve 127.0.0.1:0 --engine user "$@" >"$who.log" 2>&1 &
		eventually grep -qs serving "$who.log"
		ADDRESS[$who]=$(sed -n 's/^serving on \([0-9.:]*\).*/\1/p' "$who.log")
	done
}

# to_server STATUS ARGUMENT...
to_server()
{
	exits "$1" '' "${TOOL[$NEAR]}" run "${ADDRESS[$FAR]}" "${USER_ENGINES[@]}" -J "${@:2}"
	# The two servers differ in their port.
	sed -i "s/${ADDRESS[$FAR]}/server/" "$TMP/command.out"
}

counted_run()
{
	to_server 0 "${AMOUNT[@]}" "$@"
	all_arrived
}

# over_ssh STATUS COMMAND ARGUMENT...
over_ssh()
{
	exits "$1" '' "${TOOL[$NEAR]}" "${@:2}" "${USER_ENGINES[@]}" --peer-program "${TOOL[$FAR]}"
}

counted_over_ssh()
{
	over_ssh 0 "$@" "${AMOUNT[@]}" -J
	all_arrived
}

# run ARGUMENT...
run()
{
	servers
	like_the_release "$ALL_PAIRS" counted_run "$@"
}

# Between two new ends, the default is a payload that the release lacks.
verify_with_the_default_payload()
{
	servers
	like_the_release 'old/new new/old' counted_run --verify --bidir "$@"
	is "corruption was looked for" "$(query '[.runs[0].directions[].receiver.corrupt]')" '[0,0]'
}

awkward_traffic_is_refused_by_name()
{
	local run=("${TOOL[new]}" run "${USER_ENGINES[@]}" -u -k 10)

	servers
	exits 4 'too old for several sizes' "${run[@]}" "${ADDRESS[old]}" --size imix
	exits 4 "no setting 'checksum'" "${run[@]}" "${ADDRESS[old]}" --checksum zero
	exits 4 "no setting 'frags'" "${run[@]}" "${ADDRESS[old]}" --frags 2 -R
	exits 4 'frags needs the kernel engine' "${run[@]}" "${ADDRESS[new]}" --frags 2
}

# Were a header misread, its number would show as loss.
every_datagram_header_in_both_directions()
{
	servers
	NEAR=new FAR=old counted_run -u --bidir --sweep header=iperf3,iperf3-64,iperf2,lmbench
}

a_shared_key()
{
	echo 'the secret of these two' >key
	echo 'the secret of some others' >other
	servers --key-file key
	like_the_release "$ALL_PAIRS" counted_run --key-file key
	like_the_release "$ALL_PAIRS" to_server 1 -n 1k --key-file other
	like_the_release "$ALL_PAIRS" to_server 1 -n 1k
}

a_refusal_reaches_the_client()
{
	local pair

	servers --max-streams 1
	for pair in old/new new/old; do
		NEAR=${pair%/*} FAR=${pair#*/} to_server 1 -n 1k -P 2
		contains "the error of $pair" "$(query .error)" --max-streams
	done
}

newer_options_work_or_say_why_not()
{
	local NEAR=new FAR=old

	servers
	counted_run -u --datapath socket --peer-datapath socket
	to_server 4 "${AMOUNT[@]}" -u --peer-datapath ip
	contains error "$(query .error)" "no setting 'datapath'; it may be too old"
	to_server 1 "${AMOUNT[@]}" --verify --payload unique
	contains error "$(query .error)" unique
	counted_run --verify
	contains warning "$(<"$TMP/command.err")" 'too old'
	counted_run --max-stall 20s
	is "the stall's threshold" "$(query '[.thresholds[].met]')" '[true]'
}

# A runner takes no interval until both agents are ready.  Here the old one is late.
a_new_receiver_waits_for_a_slow_sender()
{
	local NEAR

	cat >agent <<-END
		#!/bin/bash
		[[ \$(tail -n 1 "$TMP/logins") == slow ]] || exec "${TOOL[new]}" "\$@"
		"${TOOL[old]}" "\$@" | while read -r line; do
			[[ \$line != *'"ready"'* ]] || sleep 0.2
			echo "\$line"
		done
	END
	chmod +x agent
	for NEAR in old new; do
		exits 0 '' "${TOOL[$NEAR]}" matrix ssh:slow --receiver ssh:quick --peer-program ./agent \
			"${USER_ENGINES[@]}" "${AMOUNT[@]}" -J "$@"
		all_arrived
	done
}

# with_ssh COMMAND ARGUMENT...
with_ssh()
{
	like_the_release "$ALL_PAIRS" counted_over_ssh "$@"
}

# prints_json STATUS COMMAND ARGUMENT...
prints_json()
{
	like_the_release new/new over_ssh "$@"
}

# send_to_sink send|sink ARGUMENT...   leaves that end's JSON
send_to_sink()
{
	local end=$1 port sink

	"${TOOL[$FAR]}" sink 127.0.0.1:0 --engine user -i 20ms -J "${@:2}" >sink.json &
	sink=$!
	eventually port_of "$sink"
	exits 0 '' "${TOOL[$NEAR]}" send "127.0.0.1:$port" --engine user "${AMOUNT[@]}" -J "${@:2}"
	ended "$sink" 0
	is received "$(jq '.runs[0].directions[0].receiver.bytes' sink.json)" 100000
	[[ $end == send ]] || cp sink.json "$TMP/command.out"
	sed -i "s/:$port\"/:PORT\"/" "$TMP/command.out"
}

# port_of PID   sets port
port_of()
{
	[[ $(ss -Hlntup | grep "pid=$1,") =~ 127\.0\.0\.1:([0-9]+) ]] && port=${BASH_REMATCH[1]}
}

# alone send|sink ARGUMENT...
alone()
{
	like_the_release 'old/new new/old' send_to_sink "$@"
}

# iperf3_test client|server ARGUMENT...
iperf3_test()
{
	local port server

	"${TOOL[$FAR]}" iperf3 -s -1 -B 127.0.0.1 -p 0 --engine user -J >server.json &
	server=$!
	eventually port_of "$server"
	exits 0 '' "${TOOL[$NEAR]}" iperf3 -c 127.0.0.1 -p "$port" --engine user -J \
		-k 100 -l 1000 -b 8M "${@:2}"
	ended "$server" 0
	is received "$(query .end.sum_received.bytes)" 100000
	is "the version's form" "$(query '.start.version | test("^iperf 3[.][0-9]+ [(]sockgen [0-9.]+[)]$")')" true
	[[ $1 == client ]] || cp server.json "$TMP/command.out"
}

iperf3_dialect()
{
	like_the_release new/new iperf3_test "$@"
}

# A plain call of each command, which fails or has nothing to show
bare()
{
	"${TOOL[$NEAR]}" "$@" -J >"$TMP/command.out" 2>/dev/null
}

documents_without_runs()
{
	local command

	for command in run compare matrix diff send; do
		like_the_release new/new bare "$command"
	done
	like_the_release new/new bare sink --no-such-option
	like_the_release new/new bare show no-such-flow
}

# Loopback has no PCIe link or firmware, so such keys can only be looked for in the program.
documented_keys_are_in_the_program()
{
	local who key

	# shellcheck disable=SC2016 # the manual's quotes
	cat "$RELEASED"/source/Documentation/{accounting,reading,results,tool}.rst |
		grep -oP '``\K[a-z][a-z0-9_-]{3,}(?=``)' | sort -u >documented
	grep -rohP '"\K[a-z0-9_-]+(?=")' "$RELEASED/source/tools" --include='*.c' >literals
	lines_of documented in literals >keys
	for who in old new; do
		tr '\0' '\n' <"${TOOL[$who]}" | grep -aE '[a-z0-9]$' >texts
		while read -r key; do
			! grep -aq -e "$key\$" texts || echo "$key"
		done <keys >"$who"
	done
	keeps_lines "the program" old new 100
}

run_release_cases run 'run -u' 'run -R -P 2' 'run -u -R -P 2' 'run --bidir' \
	'run -u --bidir' 'run --rr --reply-size 1000' 'run -u --rr --reply-timeout 20s' \
	'run -O 50ms' 'run -u -O 50ms' \
	'run --verify --sweep payload=pattern,zero,random --sweep protocol=tcp,udp' \
	every_datagram_header_in_both_directions \
	'run -w 128k -N -C reno -M 1200 -S 8 --ttl 9 --zerocopy off --idle-timeout 20 --label a=b' \
	'run -u --gso 2 --gro --first-sequence 7 --engine plain' \
	verify_with_the_default_payload 'verify_with_the_default_payload -u -P 2' \
	a_shared_key a_refusal_reaches_the_client newer_options_work_or_say_why_not \
	a_new_receiver_waits_for_a_slow_sender 'a_new_receiver_waits_for_a_slow_sender -u' \
	'with_ssh run ssh:far -u --repeat 2 --observe ssh:router --min-rate 1k --max-loss 1' \
	'with_ssh matrix ssh:a --receiver ssh:b' \
	'with_ssh matrix ssh:a ssh:b --receiver ssh:c --at-once -u' \
	'prints_json 3 run ssh:far -k 100 --rr --max-p99 1us -J' \
	'prints_json 3 matrix ssh:a ssh:b -n 1k --min-rate 1T --sweep size=100,200 -J' \
	'prints_json 0 run ssh:far -k 100 -l 1000 -b 8M -i 20ms --json-stream' \
	'prints_json 0 run ssh:far -u -k 100 -l 1000 -b 8M -i 20ms --bidir --json-stream' \
	'prints_json 0 run ssh:far -u --lossless -b 1M -t 0.1 --sweep frame-size=64,128 -J' \
	'prints_json 1 run ssh:far -n 1k --sweep congestion=reno,unheard-of -J' \
	'prints_json 1 matrix ssh:a ssh:dead ssh:b -n 1k -J' 'prints_json 1 run ssh:dead -J' \
	'alone send' 'alone sink' 'alone send -u' 'alone sink -u --verify' \
	'alone send -u --header iperf2' 'iperf3_dialect client' 'iperf3_dialect client -u' \
	'iperf3_dialect server' awkward_traffic_is_refused_by_name \
	documents_without_runs documented_keys_are_in_the_program
