#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: bench.sh [demo]
#
# sockgen beside iperf3 on a veth pair.  Every contender sends on CPU 0 and
# receives on CPU 1, they take turns in each round, and the figure is always the
# receiver's.  ROUNDS and SECONDS_EACH change the defaults.

# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

if [[ $1 == demo ]]; then
	ROUNDS=1 SECONDS_EACH=2
fi
: "${ROUNDS:=5}" "${SECONDS_EACH:=3}"

# WORK|NAME|PROGRAM|SENDER'S OPTIONS|RECEIVER'S OPTIONS; a work's first row is its baseline.
contenders=(
	"TCP|iperf3|iperf3"
	"TCP|iperf3 -Z -l 1M|iperf3|-Z -l 1M"
	"TCP|sockgen, plain engine|plain"
	"TCP|sockgen, user engine|user"
	"TCP|sockgen|kernel"
	"UDP 1472 B|iperf3|iperf3|-u -b 0 -l 1472 -w 4M"
	"UDP 1472 B|sockgen, user engine|user|-u -l 1472 -w 4M|-u -w 4M"
	"UDP 1472 B|sockgen|kernel|-u -l 1472 -w 4M|-u -w 4M"
	"UDP 1472 B|sockgen, GSO|kernel|-u -l 1472 -w 4M --gso auto|-u -w 4M"
	"UDP 1472 B|sockgen, GSO and GRO|kernel|-u -l 1472 -w 4M --gso auto|-u -w 4M --gro"
	"DCCP 1424 B|sockgen, user engine|user|--protocol dccp|--protocol dccp"
	"DCCP 1424 B|sockgen|kernel|--protocol dccp|--protocol dccp"
)

# rate_after KEY FILE   prints the first bits_per_second after that JSON key
rate_after()
{
	awk -v key="\"$1\":" '$1 == key { found = 1 }
		found && $1 == "\"bits_per_second\":" { printf "%.0f\n", $2; exit }' "$2"
}

measure_iperf3()
{
	spawn receiver "$B" iperf3 -s -1 -J -i 0
	eventually listening "$B" tcp 5201
	# shellcheck disable=SC2086 # a list of options
	inside "$A" iperf3 -c $B4 -A 0,1 -i 0 -t "$SECONDS_EACH" $1 >"$TMP/sender.out" 2>&1 &&
		wait "$PID" && rate_after sum_received "$TMP/receiver.out"
}

# measure_sockgen ENGINE SENDER-OPTIONS RECEIVER-OPTIONS
# shellcheck disable=SC2086 # lists of options
measure_sockgen()
{
	spawn receiver "$B" "$SOCKGEN" sink --engine "$1" --cpus 1 -J -i 0 $3
	sleep 0.5
	inside "$A" "$SOCKGEN" send $B4 --engine "$1" --cpus 0 -i 0 -t "$SECONDS_EACH" $2 \
		>"$TMP/sender.out" 2>&1 && wait "$PID" && rate_after receiver "$TMP/receiver.out"
}

# Prints "WORK|NAME|RATE" for each run.
run_rounds()
{
	local round contender work name program sender receiver rate

	for ((round = 1; round <= ROUNDS; round++)); do
		echo "round $round of $ROUNDS" >&2
		for contender in "${contenders[@]}"; do
			IFS='|' read -r work name program sender receiver <<<"$contender"
			[[ $work != DCCP* || $DCCP ]] || continue
			if [[ $program == iperf3 ]]; then
				rate=$(measure_iperf3 "$sender")
			else
				rate=$(measure_sockgen "$program" "$sender" "$receiver")
			fi
			[[ $rate ]] || fail "$work with $name failed: $(cat "$TMP"/*.{out,err})" >&2
			echo "$work|$name|$rate"
		done
	done
}

tabulate()
{
	awk -F'|' '
	{
		key = $1 FS $2
		if (!(key in count))
			order[++rows] = key
		for (i = ++count[key]; i > 1 && rate[key, i - 1] > $3; i--)
			rate[key, i] = rate[key, i - 1]
		rate[key, i] = $3 + 0
	}
	END {
		printf "%-12s %-22s %9s %17s %7s\n", "work", "sender and sink", "Mbit/s", "range", "ratio"
		for (row = 1; row <= rows; row++) {
			key = order[row]
			n = count[key]
			split(key, part, FS)
			median = (rate[key, int((n + 1) / 2)] + rate[key, int(n / 2) + 1]) / 2
			if (!(part[1] in baseline))
				baseline[part[1]] = median
			range = n > 1 ? sprintf("%.0f-%.0f", rate[key, 1] / 1e6, rate[key, n] / 1e6) : "-"
			printf "%-12s %-22s %9.0f %17s %6.2fx\n", part[1], part[2], median / 1e6, range,
				median / baseline[part[1]]
		}
	}' "$1"
}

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

memory_over_time()
{
	local protocol early moved

	printf '\n%-12s %22s %18s\n' protocol "MiB moved in 20 s" "growth in KiB"
	for protocol in tcp udp ${DCCP:+dccp}; do
		start rx "$B" protocol="$protocol" role=sink listen=:5001
		start tx "$A" protocol="$protocol" connect=$B4:5001 duration=forever
		sleep 3
		memory_in_use
		sample rx
		early=$USED moved=${S[rx.bytes]}
		sleep 20
		memory_in_use
		sample rx
		printf '%-12s %22d %18d\n' "$protocol" $(((${S[rx.bytes]} - moved) >> 20)) $((USED - early))
		remove tx
		remove rx
	done
}

missing=$(missing_requirement)
[[ ! $missing ]] || fail "$missing"
TMP=$(mktemp -d)
trap 'end_jobs; clean_up; rm -rf "$TMP"' EXIT
network_up
DCCP=$( (need_dccp && echo yes))
# The cap is the whole machine's, and iperf3 refuses a -w that it does not get.
sysctl -qw net.core.rmem_max=4194304 net.core.wmem_max=4194304

run_rounds >"$TMP/rates" || exit
read -r _ version _ < <(iperf3 --version)
echo
echo "Linux $(uname -r), $(nproc) CPUs$([[ $ACCEL != tcg ]] || echo ", EMULATED"), veth, iperf3 $version"
echo "The receiver's count; median of $ROUNDS run(s) of $SECONDS_EACH s; ratio to each work's first row"
[[ $DCCP ]] || echo "DCCP is left out: $(<"$TMP/skip")"
tabulate "$TMP/rates"
[[ $1 == demo ]] || memory_over_time
