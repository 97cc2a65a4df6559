#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# --under-load's options and outputs.  ../under_load.sh checks what it measures.
#
# suite: ci

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"

run()
{
	sockgen run ssh:far "${USER_ENGINES[@]}" "$@"
}

loaded()
{
	run --rr --under-load -t 0.5 -O 0.3 --load rate=10M "$@"
}

mistakes_are_named()
{
	exits 2 '--under-load needs --rr' run --under-load
	exits 2 '--load needs --rr --under-load' run --rr --load rate=1M
	exits 2 '--max-added-delay needs' run --rr --max-added-delay 1ms
	exits 2 'takes no -k' loaded -k 10
	exits 2 'no -t 0' loaded -t 0
	exits 2 'does not go with --crr' loaded --crr
	exits 2 'is not NAME=VALUE' loaded --load udp
	exits 2 "'duration' is not a setting that the load" loaded --load duration=1
	exits 2 'load: congestion does not apply to udp' loaded -C reno --load protocol=udp
	exits 2 "'red' is not one of default" loaded --set qdisc=red
	exits 2 'depth is for round trips' run --depth 2
	[[ ! -e $TMP/logins ]] || fail "a peer was troubled"
}

options_go_where_they_belong()
{
	exits 0 '' loaded --json-stream -i 0.2 --bidir -P 3 -C reno -l 100 -b 100pps --protocol tcp
	is flows "$(jq -sc 'map(.flow // empty) | unique' "$TMP/command.out")" \
		'["idle","load ->","load <-","loaded"]'
	sed -i '$!d' "$TMP/command.out"
	is settings "$(query '.runs[0] | [.settings, .load_settings] |
		map([.protocol, .streams, .congestion, .size, .rate] | join(" "))')" \
		'["tcp 1 auto 100 100pps","tcp 3 reno auto 10000000"]'
	is "added delay" "$(query '.runs[0].directions[0] |
		.latency.p50_ns - .under_load.idle.p50_ns - .under_load.added_p50_ns')" 0
	is "directions of the load" "$(query '[.runs[0].load[].reverse]')" '[false,true]'
}

text_and_thresholds()
{
	exits 3 'missed min-rate' loaded --brief -i 0 -R --min-rate 20M
	prints 'local -> ssh:far \(udp\): added delay [-+].* \(p99 [-+].*\), load .* Mbit/s back'
	prints ' +idle +100( +[0-9.]+ .?s){6} +0%'
	prints ' +loaded +100( +[0-9.]+ .?s){6} +0%'
}

a_sweep_is_saved_and_compared()
{
	exits 0 '' loaded --sweep load:rate=2M,4M --save a.json
	prints ' +load:rate +added delay +idle p50 +p50 +p99 +loss +load out'
	exits 0 '' sockgen report --csv a.json
	says ,under_load_idle_p50_ns, ,under_load_added_p50_ns,
	is rows "$(wc -l <"$TMP/command.out")" 3

	# Three runs of each, of which the second has 10 ms more and half the load
	jq '.runs = [range(3) as $i | .runs[0] | .directions[0].under_load.added_p50_ns = $i - 5]' \
		a.json >three.json
	jq '.runs[].directions[0].under_load |= (.added_p50_ns += 1e7 | .bits_per_second /= 2)' \
		three.json >worse.json
	exits 3 'added delay +10.0 ms' sockgen diff three.json worse.json
	prints ' +load out .* -50.0% .* worse'
}

run_cases mistakes_are_named options_go_where_they_belong text_and_thresholds \
	a_sweep_is_saved_and_compared
