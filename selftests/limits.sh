#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The limits on flows, streams, sizes and memory, and that each is enforced at once.
#
# suite: ci

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

MAX_MEMORY=/sys/module/sockgen/parameters/max_memory_mb

# allow MIB   until the end of the case
allow()
{
	need_the_module_alone
	# shellcheck disable=SC2064 # the value of now
	trap "end_jobs; echo $(<$MAX_MEMORY) >$MAX_MEMORY" EXIT
	echo "$1" >$MAX_MEMORY
}

the_limits_are_stated()
{
	local high half

	high=$(meminfo HighTotal)
	half=$((($(meminfo MemTotal) - ${high:-0}) * 512))
	allow 0
	load module $ROOT/features
	expect module max_flows=4096 max_streams=65536 max_size=$((16 << 20)) max_memory=$half \
		reserved_memory=0
	flow f "$A" streams=65536 size=16M sndbuf=512M rate=10T
	refused f streams=65537 'out of range' 65536
	refused f size=16777217 'out of range' 16777216
	refused f sndbuf=513M 'out of range' 536870912
	refused f rate=11T 'out of range' rate
}

one_flow_too_many()
{
	need_the_module_alone
	mkdir "$ROOT/test$$-"{1..4096} || fail "the flows that are allowed were not made"
	mkdir "$ROOT/test$$-more" 2>"$TMP/refusal" && fail "a further flow was made"
	contains refusal "$(<"$TMP/refusal")" 'No space left'
	remove 1
	flow more "$A"
}

too_many_streams_for_the_memory()
{
	allow 16
	flow f "$A" connect=$B4:5001 streams=65536
	promptly 500 refused f control=start 'Cannot allocate memory' 'max_memory_mb allows 16'
	is "connections that were begun" "$(snmp "$A" Tcp ActiveOpens)" 0
	transfer tcp streams=500 bytes=500k -- streams=500
	expect rx bytes=512000
	nothing_is_reserved_after_removal
}

dccp_send_buffers_count()
{
	need dccp
	allow 64
	flow f "$A" protocol=dccp connect=$B4:5001 sndbuf=32M
	refused f control=start 'Cannot allocate memory' 'needs 65 MiB'
}

a_files_pages_count()
{
	allow 64
	truncate -s 1G "$TMP/file"
	flow f "$A" connect=$B4:5001 sndbuf=32M file="$TMP/file"
	refused f control=start 'Cannot allocate memory' 'needs 65 MiB'
}

flows_share_the_memory()
{
	allow 8
	start first "$B" role=sink listen=:5001 streams=1000
	flow second "$B" role=sink listen=:5002 streams=1000
	refused second control=start 'Cannot allocate memory' 'others hold'
	put first control=stop
	put second control=start
}

# A MiB has room for the worker, and for some sixty sources.
further_sources_are_untracked()
{
	allow 1
	start rx "$B" protocol=udp role=sink listen=:5001 header=none persist=1
	inside "$A" bash -c "for n in {10..109}; do exec {fd}>/dev/udp/$B4/5001; echo \$n >&\$fd; done"
	eventually has_seen 100
	expect rx streams=30..70 datagrams="${S[rx.streams]}"
	nothing_is_reserved_after_removal
}

has_seen()
{
	sample rx
	((${S[rx.datagrams]} + ${S[rx.untracked]} == $1))
}

large_tables_need_privilege()
{
	local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)

	PATIENCE=$((2 * PATIENCE))
	transfer tcp streams=5000 bytes=5000 idle_timeout=never -- streams=5000 idle_timeout=never
	dir tx
	is rows "$(wc -l <"$DIR/stream_stats")" 5000
	contains "a stranger's reading" "$("${nobody[@]}" cat "$DIR/stream_stats" 2>&1 >/dev/null)" \
		'not permitted'
	contains "the totals" "$("${nobody[@]}" cat "$DIR/stats")" 'streams 5000'
}

# The peers are the user engine's, which the limit does not hold.
further_peers_wait_for_memory()
{
	allow 2
	start rx "$B" role=sink listen=:5001 persist=1 idle_timeout=never
	spawn tx "$A" "$SOCKGEN" send $B4 --engine user -P 400 -b 100k -t forever -i 0
	eventually has_reached rx streams 100
	eventually has_accepted 400
	sample rx
	expect rx streams=100..399 failed_streams=0
	echo 8 >$MAX_MEMORY
	eventually has_reached rx streams 400
	kill "$PID"
	eventually holds_under $((2 << 20))
}

holds_under()
{
	load module $ROOT/features
	((${S[module.reserved_memory]} < $1))
}

has_accepted()
{
	(($(snmp "$B" Tcp PassiveOpens) == $1))
}

# The queue holds all 6 MB, so the pages do not come back.
pages_in_flight_count()
{
	allow 2
	netem limit 10000 delay $((3 * SLOWER))s
	transfer udp count=4000 -- rcvbuf=32M verify=1
	expect rx datagrams=4000 corrupt=0 duplicates=0
	expect tx zerocopy_bytes=100000..$((2 << 20)) copied_bytes=$((3 << 20))..
	nothing_is_reserved_after_removal
}

run_cases the_limits_are_stated one_flow_too_many too_many_streams_for_the_memory \
	dccp_send_buffers_count a_files_pages_count flows_share_the_memory \
	further_sources_are_untracked further_peers_wait_for_memory large_tables_need_privilege \
	pages_in_flight_count
