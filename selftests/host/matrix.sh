#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# sockgen matrix over ssh: its table, dead hosts, and signals.

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"

RATE='[0-9.]+ .?bit/s'

matrix()
{
	sockgen matrix "${GENTLY[@]}" "$@"
}

a_dead_host_costs_only_its_cells()
{
	exits 1 '4 tests failed; the first: ssh:dead: ssh failed' \
		matrix ssh:a ssh:dead ssh:b -k 5 -l 100 --save matrix.json "$@"
	prints " +from . to +ssh:a +ssh:dead +ssh:b"
	prints " +ssh:a +- +failed +$RATE"
	prints " +ssh:dead +failed +- +failed"
	prints " +ssh:b +$RATE +failed +-"
	prints " +ssh:a -> ssh:dead and 3 more: ssh:dead: .*"
	is "tries at the dead host" "$(grep -c dead "$TMP/logins")" 1
	is saved "$(jq -c '[[.runs[].directions[0] | [.from, .to, .receiver.bytes]],
		(.failures | length)]' matrix.json)" '[[["ssh:a","ssh:b",500],["ssh:b","ssh:a",500]],4]'
}

a_dead_sender_is_not_held_against_its_receiver()
{
	exits 1 'ssh:dead' matrix ssh:dead ssh:a --receiver ssh:b -k 1 -J
	is cells "$(query '[.runs[].directions[0].from]')" '["ssh:a"]'
}

# A name with an empty label is refused without any look-up.
an_unknown_address_costs_only_what_is_sent_to_it()
{
	exits 1 '2 tests failed' matrix ssh:a ssh:b ssh:c=no..where -k 1 -l 100 -J
	is cells "$(query '[.runs[].directions[0] | .from[4:] + .to[4:]]')" '["ab","ba","ca","cb"]'
}

receivers_addresses_and_sweeps()
{
	exits 0 '' matrix ssh:a ssh:b ssh:a --receiver ssh:c=127.0.0.3 --receiver ssh:a -u -k 2 \
		--sweep size=100,200 -J
	is cells "$(query '[.runs[] | select(.sweep.size == "200") |
		.directions[0].from + " " + .directions[0].to + " " + .peer_address]')" \
		'["ssh:a ssh:c 127.0.0.3","ssh:b ssh:a 127.0.0.1","ssh:b ssh:c 127.0.0.3"]'
	exits 0 '' matrix ssh:a ssh:b --rr -k 2 --sweep size=100,200
	says 'size=100: Median round trip, in turn:' 'size=200: Median round trip, in turn:'
	exits 3 'missed min-rate' matrix ssh:a ssh:b -t 0.1 --min-rate 1T --ktap
	prints 'not ok 3 min-rate from ssh:b to ssh:a'
}

the_total_is_all_bytes_over_the_longest_time()
{
	exits 0 '' matrix ssh:a ssh:b ssh:c --receiver ssh:d --at-once -k 20 -l 100 -J
	is total "$(query '([.runs[].directions[0].receiver.elapsed_ns] | max) *
		.matrix.totals[0].bits_per_second.median / 8e9 | round')" 6000
}

names_stay_text()
{
	exits 0 '' matrix $'ssh:\e[2J\xff' 'ssh:x","y' -k 1 -l 100
	! grep -q $'\e' "$TMP/command.out" || fail "an escape got through"
	exits 0 '' matrix ssh:a 'ssh:x","y' -k 1 -l 100 --csv
	prints '1,1,"tcp","ssh:a","ssh:x"",""y",.*'
}

# streams_are COUNT   established, to this case's own address
streams_are()
{
	(($(ss -Htn state established dst "$ADDRESS" | wc -l) == $1))
}

all_have_sent()
{
	(($(ss -Htni state established dst "$ADDRESS" | grep -cE 'bytes_acked:[0-9]{4}') == 3))
}

begin_incast()
{
	command -v ss >/dev/null || skip "ss is missing"
	ADDRESS=127.77.$((BASHPID / 250 % 250)).$((BASHPID % 250 + 1))
	begin matrix ssh:a ssh:b ssh:c --receiver "ssh:d=$ADDRESS" --at-once "${GENTLY[@]}" -J "$@"
	eventually all_have_sent
}

# ctrl_c_reaches_every_cell DURATION STATUS COMPLETE
ctrl_c_reaches_every_cell()
{
	begin_incast -t "$1"
	kill -INT -- -"$PID"
	ended "$PID" "$2"
	is cells "$(query '[.runs[] | [.complete, .directions[0].receiver.bytes > 0]] |
		[length, unique]')" "[3,[[$3,true]]]"
}

nothing_outlives_a_kill()
{
	begin_incast -t 100
	kill -KILL "$PID"
	eventually streams_are 0
}

# faults_for SENDERS   sets FAULTS to the minor page faults of all the processes
faults_for()
{
	local before after senders

	mapfile -t senders < <(seq -f ssh:%g "$1")
	read -ra before </proc/$BASHPID/stat
	exits 0 '' matrix "${senders[@]}" --receiver ssh:sink --at-once -u -k 5 -l 100 -J \
		--idle-timeout 1m --timeout 1m
	read -ra after </proc/$BASHPID/stat
	FAULTS=$((after[10] - before[10]))
	is "cells that got all" "$(query '[.runs[] | select(.directions[0].receiver.bytes == 500)] | length')" "$1"
}

# That is more senders than there are usual data ports.
eighty_at_once_cost_ten_times_eight()
{
	local few

	faults_for 8
	few=$FAULTS
	faults_for 80
	within "page faults, after $few for eight" "$FAULTS" "$few" $((15 * few))
}

mistakes()
{
	exits 2 'name two peers' matrix ssh:a ssh:a
	exits 2 'name two peers' matrix --receiver ssh:a
	exits 2 "'far' is not ssh:HOST" matrix ssh:a far
	exits 2 'not a numeric address' matrix ssh:a ssh:b=192.0.2
	exits 2 'the most is 256 peers' matrix ssh:{1..257}
	exits 2 '1056 tests at once' matrix ssh:{1..33} --at-once
	exits 2 'without a limit' matrix ssh:a ssh:b -t 0
	exits 2 'not an option of matrix' matrix ssh:a ssh:b -R
	[[ ! -e $TMP/logins ]] || fail "a peer was troubled"
}

run_cases a_dead_host_costs_only_its_cells 'a_dead_host_costs_only_its_cells --at-once' \
	a_dead_sender_is_not_held_against_its_receiver receivers_addresses_and_sweeps \
	an_unknown_address_costs_only_what_is_sent_to_it \
	the_total_is_all_bytes_over_the_longest_time names_stay_text \
	'ctrl_c_reaches_every_cell 100 1 false' 'ctrl_c_reaches_every_cell 0 0 true' \
	nothing_outlives_a_kill eighty_at_once_cost_ten_times_eight mistakes
