#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The short form of a result, and what diff and report make of packets and stalls.

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"

RUN=(sockgen run ssh:far "${GENTLY[@]}" -t 0.3 -i 0)

# at_most LINES   the last command printed no more
at_most()
{
	within "lines of $(<"$TMP/command.out")" "$(wc -l <"$TMP/command.out")" 1 "$1"
}

six_lines()
{
	exits 0 '' "${RUN[@]}" --brief "$@"
	at_most 6
	says 'local -> ssh:far' 'loss: ' '  CPU: '
	[[ $* != *--bidir* ]] || says 'ssh:far -> local'
	[[ $* == *--rr* ]] || says '  limit: ' '  next: '
}

repeats_end_in_their_median()
{
	exits 0 '' "${RUN[@]}" --brief --repeat 3
	at_most $((3 + 6))
	says 'median of 3 runs'
}

# The error on standard error is the sixth.
a_failure_takes_five()
{
	exits 3 'missed min-rate' "${RUN[@]}" --brief --min-rate 1G "$@"
	at_most 5
	says 'loss: ' '  next: '
}

a_terminal_gets_the_short_form()
{
	command -v script >/dev/null || skip "script is missing"
	exits 0 '' script -qec "${RUN[*]} 2>/dev/null" /dev/null </dev/null
	at_most 6
	exits 0 '' script -qec "${RUN[*]} -v" /dev/null </dev/null
	says 'CPU seconds, workers'
	exits 0 '' "${RUN[@]}" -P 3 --ver
	says 'CPU seconds, workers' 'bytes verified'
	prints '  2 +[0-9]+ +[0-9.]+ [kM]bit/s .*'
}

# planted FILE FILTER   five copies of the sample's first run, whose direction goes through FILTER
planted()
{
	jq ".runs = [.runs[0] | del(.sweep) | .directions[0] |= ($2) | limit(5; repeat(.))]" \
		"$SAMPLES/sweep.json" >"$1" || fail "cannot make $1"
}

diff_shows_a_fallback()
{
	planted a.json '.receiver += {gro_packet_bytes: 30000, busiest_queue_percent: 25}'
	planted b.json '.receiver += {gro_packet_bytes: 1500, busiest_queue_percent: 100}'
	exits 0 '' sockgen diff a.json b.json
	prints '  bytes/GRO packet +30000 +1500 +-95.0% .*\(worse\)'
	prints '  busiest rx queue +25% +100% .*\(worse\)'
}

report_shows_queues_and_a_stall()
{
	planted a.json '.longest_stall_ns = 3e9 | .stream_bits_per_second = [1e6, 3e6] |
		.receiver.facts.devices[0].queues = [{type: "rx", id: (0, 1), packets: 7777}] |
		.sender.facts.stall = {log: {lines: [{text: "<b>timed out"}]}, devices: [{name: "eth0",
			queues: [{id: 2, stopped_by: "bql", bql_inflight_bytes: 4542, tx_timeouts: 1}]}]}'
	sockgen report a.json -o "$TMP/page.html"
	(($? != KSFT_SKIP)) || skip "report cannot run here"
	sed 's/<[^>]*>/ /g; s/  */ /g' "$TMP/page.html" >"$TMP/command.out"
	says 'stalled for 3.00 s' 'eth0 tx-2 stopped by BQL 4,542 1' '&lt;b&gt;timed out' 'rx-1 7,777 50%' \
		'1 3.00 Mbit/s 75%'
}

run_cases six_lines "six_lines "{-u,--bidir,"-u --bidir -P 3",--rr} repeats_end_in_their_median \
	a_failure_takes_five "a_failure_takes_five --bidir" a_terminal_gets_the_short_form \
	diff_shows_a_fallback report_shows_queues_and_a_stall
