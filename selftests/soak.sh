#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Long and hard use.  SOAK_SECONDS is the soak's length; "make soak" takes half an hour.
#
# suite: all

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

: "${SOAK_SECONDS:=60}"

# The kernel's own memory, in KiB: the least of some readings, as packets come and go.
# MemFree leaves out each CPU's list of free pages, which swells and shrinks by megabytes.
kernel_memory()
{
	local reading page

	page=$(awk '/^KernelPageSize:/ { print $2; exit }' /proc/self/smaps)
	for ((reading = 0; reading < 10; reading++)); do
		awk -v page="$page" '/^MemTotal:/ { used += $2 }
			/^(MemFree|Cached|AnonPages|SReclaimable):/ { used -= $2 }
			$1 == "count:" { used -= $2 * page }
			END { print used }' /proc/meminfo /proc/zoneinfo
	done | sort -n | head -n 1
}

# Flows that come and go, and peers that come and go at a listener that stays
churn()
{
	put visitor control=start
	start rx "$B" protocol=udp role=sink listen=:5003
	start tx "$A" protocol=udp connect=$B4:5003 count=100
	finish visitor tx rx
	expect rx datagrams=100
	remove tx
	remove rx
	((++ROUNDS))
}

# churn_until SECONDS
churn_until()
{
	while churn && ((SECONDS < $1)); do
		sleep 0.5
	done
}

memory_stays_flat()
{
	local protocols=(tcp udp) protocol part began readings=()

	! (need_dccp) || protocols+=(dccp)
	rules "$B" "$DATA counter name seen"
	for protocol in "${protocols[@]}"; do
		start "$protocol-rx" "$B" protocol="$protocol" role=sink listen=:5001 verify=1 idle_timeout=60
		flow "$protocol-tx" "$A" protocol="$protocol" connect=$B4:5001 duration=forever idle_timeout=60
	done
	put tcp-tx rate=25M streams=4 control=start
	put udp-rx control=stop first_sequence=$(((1 << 32) - 5000)) control=start
	put udp-tx rate=300pps first_sequence=$(((1 << 32) - 5000)) control=start
	[[ ! ${protocols[2]} ]] || put dccp-tx rate=100pps control=start
	start host "$B" role=sink listen=:5002 persist=1
	flow visitor "$A" connect=$B4:5002 streams=32 bytes=32k
	# Closed connections would fill memory for their first minute.
	inside "$A" sysctl -qw net.ipv4.tcp_max_tw_buckets=0

	began=$SECONDS
	for part in 1 2 3 4 5 6; do
		churn_until $((began + part * SOAK_SECONDS / 6))
		readings+=("$(kernel_memory)")
	done
	for protocol in "${protocols[@]}"; do
		is_in "$protocol-tx" running || fail "$protocol is $VALUE"
		put "$protocol-tx" control=stop
		finish "$protocol"-{tx,rx}
		expect "$protocol-rx" corrupt=0
	done
	counter "$B" seen
	expect udp-rx datagrams="$PACKETS" lost=0 duplicates=0 bytes="${S[udp-tx.bytes]}"
	expect tcp-rx bytes="${S[tcp-tx.bytes]}"
	sample host
	expect host streams=$((32 * ROUNDS)) bytes=$((32768 * ROUNDS)) failed_streams=0
	note "$SOAK_SECONDS s: ${S[tcp-rx.bytes]} TCP bytes, $PACKETS datagrams, $((32 * ROUNDS))" \
		"connections; the kernel's KiB: ${readings[*]}"
	nothing_is_reserved_after_removal
	! grep -q ' kasan_report$' /proc/kallsyms ||
		skip "KASAN keeps freed memory aside, so growth cannot be judged"
	within "KiB of growth after the first third" $((readings[5] - readings[1])) -100000 4096
}

# Longer than the kernel's patience with a soft lock-up or an RCU stall
saturated()
{
	local streams=$((2 * $(nproc))) end=$((SECONDS + 25)) said

	need "$1"
	said=$(dmesg | grep -ciE 'soft lockup|stall')
	start rx "$B" protocol="$1" role=sink listen=:5001 streams=$streams busy_poll=1 idle_timeout=60
	start tx "$A" protocol="$1" connect=$B4:5001 streams=$streams size=64 duration=forever \
		idle_timeout=60
	while ((SECONDS < end)); do
		promptly 2000 ip -n "$A" link set lo up
		promptly 1000 sample rx
		sleep 1
	done
	expect rx state=running bytes=64000..
	promptly 1000 put tx control=stop
	is "lock-ups and stalls in the log" "$(dmesg | grep -ciE 'soft lockup|stall')" "$said"
}

run_cases memory_stays_flat "saturated "{tcp,udp,dccp}
