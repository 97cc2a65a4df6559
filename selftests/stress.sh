#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Random configfs operations from several processes at once; see stress.c.  The
# kernel is the main judge.  SEED gives other operations, and OPERATIONS more.
#
# suite: all

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

: "${SEED:=1}" "${OPERATIONS:=$((100000 / SLOWER))}"
PROCESSES=4

# storm OPERATIONS [MODULE]   leaves the sums in S, under "storm"
storm()
{
	local number pids=()

	(need_dccp)
	(need sctp)
	for ((number = 0; number < PROCESSES; number++)); do
		spawn "stress$number" "$A" "$HERE/stress" "test$$-r" $((SEED * PROCESSES + number)) \
			$(($1 / PROCESSES)) "${@:2}"
		pids+=("$PID")
	done
	for number in "${pids[@]}"; do
		wait "$number" || fail "a process ended with status $?"
	done
	awk '{ sum[$1] += $2 } END { for (key in sum) print key, sum[key] }' "$TMP"/stress*.out |
		sort >"$TMP/sums"
	load storm "$TMP/sums"
	note "seed $SEED: $(xargs <"$TMP/sums")"
	expect storm operations="$1" accepted=$(($1 / 20)).. refused=$(($1 / 20)).. \
		starts=$(($1 / 200)).. reads=$(($1 / 50)).. removals=$(($1 / 100))..
	rmdir "$ROOT/test$$-r"[0-9] 2>/dev/null
}

# The bystanders must not notice.
beside_other_traffic()
{
	local protocol

	rules "$B" "$DATA counter name seen"
	for protocol in tcp udp; do
		start "$protocol-rx" "$B" protocol=$protocol role=sink listen=:5001 verify=1 idle_timeout=never
		start "$protocol-tx" "$A" protocol=$protocol connect=$B4:5001 duration=forever \
			rate=$((1000 / SLOWER / SLOWER))k idle_timeout=never
	done
	storm "$OPERATIONS"
	rmmod sockgen 2>/dev/null && fail "the module unloaded under a flow"
	put tcp-tx control=stop
	put udp-tx control=stop
	finish {tcp,udp}-{tx,rx}
	counter "$B" seen
	expect udp-rx datagrams="$PACKETS" lost=0 corrupt=0 bytes="${S[udp-tx.bytes]}"
	expect tcp-rx corrupt=0 bytes="${S[tcp-tx.acked_bytes]}..${S[tcp-tx.bytes]}" bytes=10000..
	eventually has_no_sockets "$A"
	nothing_is_reserved_after_removal
}

while_the_module_comes_and_goes()
{
	need_reloading
	storm $((OPERATIONS / 10)) "$MODULE"
	[[ -d $ROOT ]] || fail "the module did not load again"
	expect storm unloads=1..
	transfer tcp bytes=100k -- verify=1
	expect rx bytes=102400 corrupt=0
	eventually has_no_sockets "$A"
	nothing_is_reserved_after_removal
}

run_cases beside_other_traffic while_the_module_comes_and_goes
