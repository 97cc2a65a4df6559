#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: bench.sh [PART...]
#
# A part is a work of works.sh, ends.sh or tracing.sh, a check of limits.sh,
# "driver-pacing", "profile" or "profile-streams", or a choice of works: "demo", "nic",
# "brief", "native" or "instructions".  Without any, it is all of works.sh and limits.sh.
# Under ICOUNT=1, a work's figures are instructions.  From the environment:
#
#   PEER=ssh:HOST  the far end, in place of a second namespace; TO is its address
#   NIC=DRIVER     a guest's two cabled cards, in place of a veth pair
#   PEERS=FOLDER   further programs: a newer iperf3, netperf, neper
#   ROUNDS, SECONDS_EACH, NEAR_CPU, FAR_CPU, and ONLY, a pattern for the contenders
#   SIZES for copybreak, STREAMS for streams, PROFILED works and their FUNCTIONS

# shellcheck disable=SC2030,SC2031 # each part runs in a subshell, to keep its settings

# lib.sh has a PEER of its own.
REMOTE=${PEER-}
: "${ROUNDS:=5}" "${SECONDS_EACH:=2}" "${NEAR_CPU:=0}" "${FAR_CPU:=1}"
[[ ! ${ICOUNT-} ]] || ROUNDS=1

# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=path.sh
. "$HERE/bench/path.sh"
# shellcheck source=programs.sh
. "$HERE/bench/programs.sh"
# shellcheck source=flows.sh
. "$HERE/bench/flows.sh"
# shellcheck source=works.sh
. "$HERE/bench/works.sh"
# shellcheck source=ends.sh
. "$HERE/bench/ends.sh"
# shellcheck source=tracing.sh
. "$HERE/bench/tracing.sh"
# shellcheck source=limits.sh
. "$HERE/bench/limits.sh"
# shellcheck source=costs.sh
. "$HERE/bench/costs.sh"

# title PART TEXT   of a table of medians; a part may choose its own number of rounds
title()
{
	printf '\n%s: %s; %d run(s)\n' "$1" "$2" "$ROUNDS"
}

# race WORK   prints "run;NAME;RATE", and any busy CPUs, for each run; the contenders take turns
race()
{
	local round row name rate busy

	for ((round = 1; round <= ROUNDS; round++)); do
		for row in "${CONTENDERS[@]}"; do
			name=${row%%|*}
			rm -f "$TMP"/*.busy
			rate=$(measure "${row#*|}") || fail "$1 with $name failed: $rate" >&2
			[[ ! ${BESIDE_CLIENT-} ]] || busy=$(cpus_busy) ||
				fail "$1 with $name: the CPUs were not measured" >&2
			echo "run;$name;$rate${busy:+;$busy}"
		done
	done
}

run_work()
(
	load_work "$1" || exit 0
	if [[ ${ICOUNT-} ]]; then
		UNIT="instructions/$ITEM"
		[[ $ALWAYS_BUSY ]] || BESIDE_CLIENT=meter_traffic SECONDS_EACH=0.25
	elif [[ $UNIT == CPU* ]]; then
		watch_cpus 0.8 3
	fi
	race "$1" >"$TMP/runs" || exit
	title "$1" "$TITLE"
	printf '%s\n' "${TARGETS[@]}" | awk -F';' -v unit="$UNIT" -v divisor="$DIVISOR" \
		-v item_size="${ICOUNT:+$ITEM_SIZE}" -f "$HERE/bench/table.awk" "$TMP/runs" -
)

# run_works WORK...
run_works()
{
	local work

	for work; do
		run_work "$work" || exit
	done
}

demo()
{
	ROUNDS=1 ONLY='^(iperf3( -Z -l 1M)?$|sockgen)' NO_TARGETS=1 run_works tcp udp-1472 dccp
}

# The works that depend most on the device, with the peers that are fastest over veth
nic()
{
	ONLY=${ONLY:-'^(iperf3$|new iperf3 (-Z|--gsro)|pktgen|datapath [id]|sockgen( --gso.*)?$)'} \
		run_works tcp udp-18 udp-1472
}

brief()
{
	ONLY=${ONLY:-'^(iperf3|sockgen)$'} NO_TARGETS=1 run_works tcp udp-1472
}

native()
{
	run_works "${ENDS[@]}"
	driver_pacing
}

others=("${ENDS[@]}" "${TRACING[@]}" demo nic brief native instructions driver-pacing profile profile-streams)
parts=("$@")
(($#)) || parts=("${WORKS[@]}" "${CHECKS[@]}")
for part in "${parts[@]}"; do
	[[ " ${WORKS[*]} ${CHECKS[*]} ${others[*]} " == *" $part "* ]] ||
		fail "'$part' is not one of: ${WORKS[*]} ${CHECKS[*]} ${others[*]}"
done
path_up
describe_path
describe_programs
for part in "${parts[@]}"; do
	if [[ " ${WORKS[*]} ${ENDS[*]} ${TRACING[*]} " == *" $part "* ]]; then
		run_work "$part" || exit
	else
		"${part//-/_}" || exit
	fi
done
