#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The benchmark runs, between two machines too.  Its figures are not judged.
#
# suite: all
# tests: the tool

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

bench()
{
	ROUNDS=1 SECONDS_EACH=1 ONLY='^(iperf3|pktgen|sockgen)$' "$@" >"$TMP/bench.out" 2>&1 ||
		fail "$(<"$TMP/bench.out")"
}

# figure CONTENDER   prints it in units, where the table has thousands
figure()
{
	awk -v name="$1" '$1 == name && NF == 3 { print int($2 * 1000) }' "$TMP/bench.out"
}

over_ssh()
{
	local offloads

	# A namespace that stands for a machine cannot raise these for itself.
	CAPS=$(sysctl net.core.rmem_max net.core.wmem_max | tr -d ' ')
	trap 'end_jobs; sysctl -qw $CAPS' EXIT
	sysctl -qw net.core.rmem_max=4194304 net.core.wmem_max=4194304
	start_sshd
	rules "$B" 'udp dport 5001 counter name seen'
	offloads=$(inside "$A" ethtool -k a0)
	bench inside "$A" env PEER=ssh:an-alias FAR_SOCKGEN="$SOCKGEN" "$HERE/bench/bench.sh" udp-18
	contains "the heading" "$(<"$TMP/bench.out")" "veth, to ssh:an-alias"
	[[ $ACCEL != tcg ]] || contains "the heading" "$(<"$TMP/bench.out")" "EMULATED, Linux"
	contains "the targets" "$(<"$TMP/bench.out")" "(sockgen / iperf3)"

	# Only pktgen sends to that port, and no more can be counted than came.
	counter "$B" seen
	within "pktgen's rate" "$(figure pktgen)" 1 $((2 * PACKETS))
	is "offloads afterwards" "$(inside "$A" ethtool -k a0)" "$offloads"
	is "servers left" "$(ss -N "$B" -Hltun 'sport != 22')" ''
	on_slow_machine "pktgen is slow too" within "pktgen's rate" "$(figure pktgen)" 1000 $((2 * PACKETS))
}

the_demo_says_that_it_is_one_round()
{
	bench env -u ROUNDS "$HERE/bench/bench.sh" demo
	contains "TCP's title" "$(grep '^tcp: ' "$TMP/bench.out")" "; 1 run(s)"
}

a_wrong_part_is_named()
{
	"$HERE/bench/bench.sh" tpc >"$TMP/bench.out" && fail "it ran"
	contains "the message" "$(<"$TMP/bench.out")" "'tpc' is not one of: tcp"
}

# table RUN-OR-TARGET...
table()
{
	printf '%s\n' "$@" | awk -F';' -v unit=u -v divisor=10 -v item_size="$ITEM_SIZE" \
		-f "$HERE/bench/table.awk" | tr -s ' '
}

the_best_median_is_the_rival()
{
	local text

	text=$(table 'run;a;90' 'run;a;10' 'run;a;20' 'run;b;30' 'run;c;500' 'run;us;60' \
		'target;2;all;^us;.;^us|^c' 'target;2.5;all;^us;.;^us|^c' 'target;1;none;^us;^z;')
	contains "a's row" "$text" " a 2.0 1.0-9.0"
	contains "at the target" "$text" "met 2.00x all: 2.00x (us / b)"
	contains "below it" "$text" "MISSED 2.50x all: 2.00x (us / b)"
	[[ $text != *none* ]] || fail "a target without a rival was judged: $text"

	text=$(table 'run;a;8e9;4' 'run;b;8e9;3' 'run;us;8e9;2' 'target;0.5;cost;^us;.;^us')
	contains "a cost" "$text" "MISSED 0.50x cost: 0.67x (us / b)"

	text=$(table 'run;a;100' 'run;us;80' 'target;<1.2;most;^us;^a;' 'target;-;free;^us;^a;')
	contains "a rate's cost" "$text" "MISSED at most 1.20x most: 1.25x (us / a)"
	contains "no target" "$text" "against free: 0.80x (us / a)"

	text=$(ITEM_SIZE=8 table 'run;a;8e6' 'run;b;4e6' 'run;us;8e6;0.5' 'target;2.5;speed;^us;.;^us' \
		'target;<0.6;most;^us;.;^us')
	contains "instructions" "$text" " us 500 500-500"
	contains "their speed" "$text" "MISSED 2.50x speed: 2.00x (us / a)"
	contains "their cost" "$text" "met at most 0.60x most: 0.50x (us / a)"
}

# Each run is checked against the dummy device's counter, or against what pktgen fed.
one_end_alone()
{
	bench env ONLY='^(socket|driver|pktgen|nftables.*)$' "$HERE/bench/bench.sh" send-18 sink-18
	contains "the sink's target" "$(<"$TMP/bench.out")" "(driver / nftables ingress drop)"
}

run_cases over_ssh the_demo_says_that_it_is_one_round a_wrong_part_is_named \
	the_best_median_is_the_rival one_end_alone
