#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the traffic costs: CPU time, instructions, and where the time goes.
#
# shellcheck disable=SC2034 # programs.sh uses these variables
# shellcheck disable=SC2016 # for other shells, and awk
# shellcheck disable=SC2030,SC2031 # each part runs in a subshell, to keep its settings

# Prints how many CPUs were busy on average, for $2 seconds from $1 seconds on.
# Idle time is measured, where busy time is only sampled at the tick.
BUSY_METER='
	cpus=$(grep -c ^processor /proc/cpuinfo)
	sleep $1
	read -r _ idle_from </proc/uptime; from=$EPOCHREALTIME
	sleep $2
	read -r _ idle_to </proc/uptime; to=$EPOCHREALTIME
	awk "BEGIN { print $cpus - ($idle_to - $idle_from) / ($to - $from) }"'

meter_cpus()
{
	[[ ! $REMOTE ]] || far env LC_ALL=C bash -c "$BUSY_METER" bash "$@" >"$TMP/far.busy" &
	bash -c "$BUSY_METER" bash "$@" >"$TMP/near.busy"
	wait $!
}

# watch_cpus SETTLING-SECONDS SECONDS   from now on, in the steady part of each run
watch_cpus()
{
	BESIDE_CLIENT="meter_cpus $1 $2"
	SECONDS_EACH=$(calculate "int($1 + $2) + 1")
	SECONDS_EACH=${SECONDS_EACH%.*}
}

cpus_busy()
{
	awk '{ sum += $1 } END { print sum }' "$TMP"/*.busy
}

# has_sent PACKETS
has_sent()
{
	transmitted "$DEVICE"
	((PACKETS > $1))
}

# For runs too short for meter_cpus, on one CPU: it waits for the traffic, and starts no program.
meter_traffic()
{
	local idle_from idle_to from span

	transmitted "$DEVICE"
	eventually has_sent $((PACKETS + 100))
	read -r _ idle_from </proc/uptime
	from=${EPOCHREALTIME/./}
	doze 0.14
	read -r _ idle_to </proc/uptime
	span=$((${EPOCHREALTIME/./} - from))
	transmitted "$DEVICE"
	doze 0.02
	has_sent "$PACKETS" || fail "the traffic ended while the CPU was being measured"
	echo "$((1000 - (10#${idle_to/./} - 10#${idle_from/./}) * 10000000 / span))e-3" >"$TMP/near.busy"
}

# QEMU's -icount makes an instruction a nanosecond, so busy time counts them.  On
# its one CPU, nobody gains by spinning.
instructions()
{
	[[ ${ICOUNT-} ]] || fail "instructions are counted in a guest that runs with ICOUNT=1"
	run_works "${ENDS[@]}" "${TRACING[@]}"
	ONLY=${ONLY:-'^(netperf, corked|(sockgen|user engine)( --.*)?|datapath [id].*|pktgen to d.*)$'} \
		run_works tcp tcp-8192 tcp-64 udp-18 udp-1472 dccp rr-tcp rr-udp
	run_works crr mptcp sctp
}

# tell_perf COMMAND
tell_perf()
{
	echo "$1" >&"$TO_PERF"
	read -r -t $((4 * PATIENCE)) -u "$FROM_PERF" _ || fail "perf does not answer '$1'"
}

# It can take longer to start than a run lasts, so it starts first, and waits.
start_perf()
{
	perf record -q -a -B -N -e cpu-clock -F 499 -o "$TMP/perf.data" -D -1 \
		--control "fifo:$TMP/to_perf,$TMP/from_perf" 2>/dev/null &
	PERF=$!
	tell_perf ping
}

sample_cpus()
{
	sleep 3
	tell_perf enable
	sleep 3
	tell_perf disable
}

# The module's share of the samples that are not idle, and the functions with the most.
# perf takes a module's samples for the kernel's own, so they are told by address.
summarise_samples()
{
	find_module_code
	grep -Ev 'safe_halt|_idle$|^ *[0-9a-f]+ intel_idle' "$TMP/samples" >"$TMP/busy"
	awk -v title="$1" -v from="${CODE_START#0}" -v to="${CODE_END#0}" '
		{ ours += "x" $1 >= from && "x" $1 < to }
		END { printf "\n%s: %.1f%% of %d samples in sockgen\n", title, 100 * ours / NR, NR }' \
		"$TMP/busy"
	awk '{ count[$2]++ } END { for (name in count) printf "  %5.1f%% %s\n", 100 * count[name] / NR, name }' \
		"$TMP/busy" | sort -rn | head -n "${FUNCTIONS:-4}"
}

prepare_perf()
{
	command -v perf >/dev/null || fail "the profile needs perf"
	BESIDE_CLIENT=sample_cpus SECONDS_EACH=7
	[[ -p $TMP/to_perf ]] || mkfifo "$TMP"/{to,from}_perf
	exec {TO_PERF}<>"$TMP/to_perf" {FROM_PERF}<>"$TMP/from_perf"
	trap 'end_flows; end_jobs' EXIT
}

# profiled TITLE COMMAND...   which runs BESIDE_CLIENT
profiled()
{
	start_perf
	("${@:2}") >"$TMP/rate" || fail "$(<"$TMP/rate")"
	tell_perf stop
	wait "$PERF"
	perf script -i "$TMP/perf.data" -F ip,sym >"$TMP/samples" 2>/dev/null
	summarise_samples "$1"
}

profile()
(
	prepare_perf
	: "${ONLY:=^sockgen( --gso --gro)?$}"
	for work in ${PROFILED:-tcp tcp-8192 tcp-64 udp-1472 dccp rr-tcp}; do
		load_work "$work" || continue
		for row in "${CONTENDERS[@]}"; do
			profiled "$work, ${row%%|*}" measure "${row#*|}"
		done
	done
)

profile_streams()
(
	prepare_perf
	: "${FUNCTIONS:=20}"
	BOTH_CPUS=$NEAR_CPU,$FAR_CPU PATIENCE=120
	for count in 10 10000; do
		((PORT++))
		profiled "$count streams" time_streams $count
	done
)
