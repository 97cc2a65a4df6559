#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Latency under load: queues of known depth, and loads that are not there.
#
# suite: all
# tests: the tool
# clock: instructions

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

TARGET=netns:$B
# Of all that the tests send, only the load has packets this long.
LOAD='meta length > 1000'

# queue NAMESPACE DEVICE MILLISECONDS   at 8 Mbit/s, each of them is 1,000 bytes
queue()
{
	shape "$1" "$2" tbf rate 8mbit burst 3000 limit $(($3 * 1000))
}

# added_delay_is MILLISECONDS   within 15%
added_delay_is()
{
	note "added ${S[r.under_load.added_p50_ns]} ns for a queue of $1 ms"
	timed expect r under_load.added_p50_ns=$(($1 * 850000))..$(($1 * 1150000))
}

# a_full_queue MILLISECONDS   a UDP load just above the shaper's rate keeps it full
a_full_queue()
{
	queue "$A" a0 "$1"
	rules "$B" "$TEST_DATA $LOAD counter name seen"
	measure --rr --under-load -t 2 --load protocol=udp --load rate=9M --load sndbuf=4M
	added_delay_is "$1"
	counter "$B" seen
	expect r load.0.receiver.datagrams="$PACKETS" under_load.reverse_bits_per_second=absent \
		under_load.idle.transactions=400
	timed expect r under_load.bits_per_second=7500000..8000000
}

# A bridge of 8 Mbit/s, in whose queue each TCP stream keeps 66 frames, or 100 ms
bridge()
{
	configure "$A" <<-END
		link delete a0
		link add a0 address 02:00:00:00:00:01 gso_max_segs 1 type veth peer name m0 netns $B
	END
	configure "$B" <<-END
		link add m1 type veth peer name b0 address 02:00:00:00:00:02 gso_max_segs 1
		link add br0 type bridge
		link set m0 master br0
		link set m1 master br0
		$(quietly_up m0; quietly_up m1; quietly_up br0)
	END
	host_up "$A" a0 1 2
	host_up "$B" b0 2 1
	shape "$B" m1 netem rate 8mbit limit 10000
	shape "$B" m0 netem rate 8mbit limit 10000
	configure "$A" <<<"route replace 192.0.2.0/24 dev a0 cwnd lock 66"
	configure "$B" <<<"route replace 192.0.2.0/24 dev b0 cwnd lock 66"
	# TCP takes the limit from its metrics, which a first connection leaves behind.
	measure --to $B4 --rr -k 3
}

# tcp_load MILLISECONDS OPTION...
tcp_load()
{
	bridge
	measure --to $B4 --rr --under-load -t 2 -C reno -w 512k "${@:2}"
	added_delay_is "$1"
}

both_directions()
{
	queue "$A" a0 60
	queue "$B" b0 120
	measure --rr --under-load --bidir -t 2 --load protocol=udp --load rate=9M --load sndbuf=4M
	added_delay_is 180
	timed expect r under_load.{,reverse_}bits_per_second=7500000..8000000
}

thresholds_go_by_the_load()
{
	local test=(client "$TARGET" --rr --under-load -t 1 -O 1 --load protocol=udp --load sndbuf=4M)

	queue "$A" a0 100
	exits 3 'missed max-added-delay' "${test[@]}" --load rate=9M --max-added-delay 50ms
	timed exits 0 '' "${test[@]}" --load rate=4M --max-added-delay 50ms --min-rate 3M
	exits 3 'missed min-rate' "${test[@]}" --load rate=1M --max-added-delay 50ms --min-rate 3M
}

# is_no_result MESSAGE-PART OPTION...
is_no_result()
{
	exits 1 "$1" client "$TARGET" -J --rr --under-load -t 2 -O 1 --max-added-delay 1 "${@:2}"
	load_json r "$TMP/command.out"
	expect r complete=false under_load.added_p50_ns=absent summary.0.runs=absent
}

a_dead_udp_load()
{
	rules "$B" "$TEST_DATA $LOAD drop"
	is_no_result 'nothing of the load' --load protocol=udp --load rate=1M
}

a_dead_tcp_load()
{
	rules "$B" "$LOAD drop"
	is_no_result 'no progress' --idle-timeout 3
}

a_load_that_dies()
{
	rules "$A" "$TEST_DATA $LOAD @th,96,32 > 150 drop"
	is_no_result 'stalled for' -R --load protocol=udp --load rate=100pps
}

# The path is open for 200 ms in every 600, so no one stall is a tenth of the run.
a_load_that_stutters()
{
	local n gaps=()

	for ((n = 20; n < 900; n += 60)); do
		gaps+=("$n-$((n + 39)),")
	done
	rules "$B" "$TEST_DATA $LOAD @th,96,32 { ${gaps[*]} } drop"
	is_no_result 'stalled for' -t 5 --load protocol=udp --load rate=100pps
	timed expect r under_load.longest_stall_ns=390000000..490000000
}

a_tcp_load_that_stalls()
{
	rules "$B" "$LOAD quota over 700 kbytes limit rate over 1/second burst 1 packets drop"
	spawn run "$A" "$SOCKGEN" run "$TARGET" -i 0.2 --rr --under-load -t 3 -O 1 --load rate=4M
	eventually grep -qs '^loaded *2\.' "$TMP/run.out"
	inside "$B" nft flush ruleset
	ended "$PID" 1
	contains message "$(<"$TMP/run.err")" 'stalled for'
}

replies_that_are_too_late()
{
	queue "$A" a0 100
	is_no_result 'raise --reply-timeout' --reply-timeout 50ms --load protocol=udp --load rate=9M \
		--load sndbuf=4M
}

an_interrupt_before_the_round_trips()
{
	spawn run "$A" "$SOCKGEN" run "$TARGET" --rr --under-load -t 0.2 -O 100 -i 0.1 --load rate=1M
	eventually grep -qs '^load ->' "$TMP/run.out"
	kill -INT "$PID"
	promptly 3000 ended "$PID" 1
	contains output "$(<"$TMP/run.out")" 'added delay not known'
	no_tool_flows || fail "flows are left"
}

# under_way   a run that has reached its second phase
under_way()
{
	spawn run "$A" "$SOCKGEN" run "$TARGET" --rr --under-load --bidir -t 2 -O 0.2 -i 0.1 \
		--load rate=1M --idle-timeout 3
	eventually grep -qs '^loaded' "$TMP/run.out"
}

the_link_goes_down()
{
	under_way
	configure "$A" <<<'link set a0 down'
	ended "$PID" 1
	contains output "$(<"$TMP/run.out")" 'added delay not known'
	eventually no_tool_flows
}

the_tool_is_killed()
{
	under_way
	kill -KILL "$PID"
	eventually no_tool_flows
	eventually has_no_sockets "$A"
	eventually has_no_sockets "$B"
}

# The manual's commands, as they are written there
by_echo()
{
	local page=$HERE/../Documentation/latency.rst medians

	[[ -e $page ]] || skip "the documentation is not here"
	need_the_module_alone
	trap 'end_jobs; rmdir $ROOT/{replier,sink,requester,sender} 2>/dev/null' EXIT
	bridge
	awk -v folder="$TMP" '/^Without the tool/ { found = 1 } found && /host::$/ { part++ }
		part && /^    / { print >(folder "/part" part) }' "$page"
	exits 0 '' inside "$B" sh -e "$TMP/part1"
	exits 0 '' inside "$A" sh -e "$TMP/part2"
	is states "$(awk '$1 == "state" { print $2 }' "$TMP/command.out" | xargs)" 'done done running'
	mapfile -t medians < <(awk '$1 == "p50_ns" { print $2 }' "$TMP/command.out")
	S[r.under_load.added_p50_ns]=$((medians[1] - medians[0]))
	added_delay_is 100
}

run_cases "on kernel a_full_queue 100" "on user a_full_queue 40" "tcp_load 100" \
	"tcp_load 200 -R -P 2" both_directions thresholds_go_by_the_load a_dead_udp_load \
	a_dead_tcp_load a_load_that_dies a_load_that_stutters a_tcp_load_that_stalls \
	replies_that_are_too_late an_interrupt_before_the_round_trips the_link_goes_down \
	the_tool_is_killed by_echo
