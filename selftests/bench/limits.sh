#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What sockgen does at its limits, which needs no peer to compare with.
#
# shellcheck disable=SC2034 # bench.sh and lib.sh use these variables
# shellcheck disable=SC2016 # for other shells, and awk
# shellcheck disable=SC2030,SC2031 # each part runs in a subshell, to keep its settings

CHECKS=(streams pacing line-rate memory)

# pair PROTOCOL STREAMS SENDER-SETTING...   the sink listens, and the sender is ready to start
pair()
{
	begin far protocol="$1" role=sink listen=":$PORT" streams="$2" idle_timeout=60 \
		cpus="${BOTH_CPUS:-$FAR_CPU}" control=start
	begin near protocol="$1" connect="$TO:$PORT" streams="$2" idle_timeout=60 \
		cpus="${BOTH_CPUS:-$NEAR_CPU}" "${@:3}"
}

# Like pair, but runs to the end, and leaves both ends' figures in S.
run_pair()
{
	pair "$@" control=start
	[[ $* =~ duration=([0-9]+) ]] && sleep "${BASH_REMATCH[1]}"
	eventually has_ended near
	eventually has_ended far
	end_flows
}

# median_of FILE COLUMN   prints the median, the least and the most
median_of()
{
	cut -d' ' -f"$2" "$1" | sort -n |
		awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2, v[1], v[NR] }'
}

near_is()
{
	read -r VALUE <"$FLOW-near/state"
	[[ $VALUE =~ $1 ]]
}

# Prints Mbit/s in the steady state, milliseconds to start and to stop, and the MiB queued.
time_streams()
{
	local began ready stopping bytes elapsed queued

	# Towards the last run's port, connect() would have to search past its TIME_WAITs.
	((PORT++))
	pair tcp "$1" duration=forever
	tick && began=$NOW
	echo start >"$FLOW-near/control"
	eventually near_is 'running|failed'
	tick && ready=$NOW
	sleep 2
	read_stats far
	bytes=${S[far.bytes]} elapsed=${S[far.elapsed_ns]}
	${BESIDE_CLIENT:-sleep "$SECONDS_EACH"}
	read_stats far
	read_stats near
	[[ ${S[near.state]} == running ]] || fail "$1 streams: $(<"$FLOW-near/error")" >&2
	queued=$((${S[near.bytes]} - ${S[near.acked_bytes]}))
	tick && stopping=$NOW
	end_flows
	tick
	bytes=$((${S[far.bytes]} - bytes)) elapsed=$((${S[far.elapsed_ns]} - elapsed))
	echo $((bytes * 8000 / elapsed)) $((ready - began)) $((NOW - stopping)) $((queued >> 20))
}

streams()
(
	trap end_flows EXIT
	BOTH_CPUS=$NEAR_CPU,$FAR_CPU PATIENCE=120
	for ((round = 0; round < ROUNDS; round++)); do
		for count in 10 ${STREAMS:-1000 10000}; do
			time_streams "$count" >>"$TMP/streams.$count"
		done
	done
	title streams "TCP, on two workers at each end"
	printf '  %7s %7s %12s %6s %9s %11s %10s\n' \
		streams Mbit/s range ratio "set-up ms" "teardown ms" "queued MiB"
	read -r few _ < <(median_of "$TMP/streams.10" 1)
	for count in 10 ${STREAMS:-1000 10000}; do
		for column in 1 2 3 4; do
			median_of "$TMP/streams.$count" $column
		done | xargs | awk -v count="$count" -v few="$few" '{
			printf "  %7d %7d %12s %5.2fx %9d %11d %10d\n", count, $1, $2 "-" $3,
				$1 / few, $4, $7, $10 }'
	done
	[[ ! -e $TMP/streams.10000 ]] || median_of "$TMP/streams.10000" 1 | awk -v few="$few" '{
		printf "  %-6s 0.70x 10 streams: %.2fx\n", ($1 >= 0.7 * few ? "met" : "MISSED"), $1 / few }'
	echo "  The module's own memory: $(</sys/kernel/slab/sgen_stream/slab_size) bytes a stream"
)

# paced PROTOCOL BITS-A-SECOND [SETTING]
paced()
{
	run_pair "$1" 1 rate="$2" duration=$((2 * SECONDS_EACH)) "${@:3}"
	awk -v protocol="$1" -v rate="$2" -v bytes="${S[far.bytes]}" -v stalled="${S[near.stalled_ns]}" \
		-v elapsed="${S[near.elapsed_ns]}" 'BEGIN {
		printf "  %-8s %14.0f %+9.3f%% %11.1f\n", protocol, rate,
			100 * (8e9 * bytes / (elapsed - stalled) / rate - 1), stalled / 1e6 }'
}

pacing()
(
	trap end_flows EXIT
	printf '\npacing: what arrived, over the time that the sender did not stall\n'
	printf '  %-8s %14s %10s %11s\n' protocol "bit/s asked" error "stalled ms"
	for protocol in tcp udp; do
		run_pair $protocol 1 duration="$SECONDS_EACH"
		half=$(calculate "int(4e9 * ${S[far.bytes]} / ${S[far.elapsed_ns]})")
		half=${half%.*}
		paced $protocol 10000 "$([[ $protocol == udp ]] && echo size=25 || echo size=auto)"
		paced $protocol 1000000
		((half < 100000000)) || paced $protocol 100000000
		paced $protocol "$half"
	done
)

# Each frame is charged its preamble, checksum and gap, as on the wire; the
# shaper would charge a TSO batch just once, so there are none.
line_rate()
(
	trap 'end_flows; near tc qdisc delete dev "$DEVICE" root
		near ip link set "$DEVICE" gso_max_segs "$segments"' EXIT
	[[ $(near ip -d link show "$DEVICE") =~ gso_max_segs\ ([0-9]+) ]]
	segments=${BASH_REMATCH[1]}
	near ip link set "$DEVICE" gso_max_segs 1
	title line-rate "shaped to Fast Ethernet"
	printf '  %-8s %10s %16s %6s %12s\n' protocol "of ceiling" range lost "qdisc drops"
	for protocol in tcp udp; do
		near tc qdisc replace dev "$DEVICE" root tbf rate 100mbit overhead 24 mpu 84 \
			burst 32k limit 4m || fail "cannot shape $DEVICE"
		payload=1448 lost=0
		[[ $protocol == tcp ]] || payload=1472
		for ((round = 0; round < ROUNDS; round++)); do
			run_pair $protocol 1 duration=$((2 * SECONDS_EACH))
			((lost += ${S[far.lost]-0}))
			calculate "8e11 * ${S[far.bytes]} / ${S[far.elapsed_ns]} / (1e8 * $payload / 1538)"
		done >"$TMP/shares"
		[[ $(near tc -s qdisc show dev "$DEVICE") =~ dropped\ ([0-9]+) ]]
		median_of "$TMP/shares" 1 | awk -v protocol=$protocol -v lost=$lost \
			-v drops="${BASH_REMATCH[1]}" '{ printf "  %-8s %9.2f%% %16s %6d %12d\n",
				protocol, $1, sprintf("%.2f-%.2f", $2, $3), lost, drops }'
	done
)

# The least of some readings, since packets in flight come and go.  Sets USED, in KiB.
memory_in_use()
{
	local reading now

	USED=$((1 << 40))
	for ((reading = 0; reading < 20; reading++)); do
		now=$(($(meminfo MemTotal) - $(meminfo MemFree)))
		((USED = now < USED ? now : USED))
	done
}

memory()
(
	trap end_flows EXIT
	printf '\nmemory: over 10 s of a flow\n  %-8s %10s %14s\n' protocol "MiB moved" "growth in KiB"
	for protocol in tcp udp ${DCCP:+dccp}; do
		pair "$protocol" 1 duration=forever control=start
		sleep 3
		memory_in_use
		read_stats far
		early=$USED moved=${S[far.bytes]}
		sleep 10
		memory_in_use
		read_stats far
		printf '  %-8s %10d %14d\n' "$protocol" $(((${S[far.bytes]} - moved) >> 20)) $((USED - early))
		end_flows
	done
)
