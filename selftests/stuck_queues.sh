#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What a result shows of a NIC with several queues, and of the bugs that are planted in it.
#
# suite: all
# nics: testnic

# shellcheck source=lib_bottleneck.sh
. "$(dirname "$0")/lib_bottleneck.sh"

# own_counts NAMESPACE DEVICE PATTERN   from ethtool -S, a line each
own_counts()
{
	inside "$1" ethtool -S "$2" | sed -n "s/^ *$3: //p"
}

# note_from TEXT   the last command's output, from the line that has it
note_from()
{
	local line

	sed -n "/$1/,\$p" "$TMP/command.out" | while IFS= read -r line; do note "$line"; done
}

each_queue_is_counted()
{
	local queue counts

	use_nic testnic
	exits 0 '' client "$TARGET" -u -P 32 -k 3200 -b 400k -l 1000 -i 0 --brief --save "$TMP/saved"
	note_from received
	printed '4 of 4 queues'
	mv "$TMP/saved" "$TMP/command.out"
	mapfile -t counts < <(own_counts "$B" b0 'rx_queue_._packets')
	# Each stream's hello, and the ping, came before the run.
	for queue in 0 1 2 3; do
		within "rx queue $queue" "$(direction ".receiver.queue_packets[$queue]")" \
			$((counts[queue] - 40)) "${counts[queue]}"
	done
}

a_fallback_from_tso_shows()
{
	use_nic testnic
	try -n 4M
	is "TSO packets" "$(direction '.sender.facts.devices[0].tso_packets')" \
		$(($(own_counts "$A" a0 'tx_queue_._tso' | paste -sd+)))
	within "TSO packets" "$(direction '.sender.facts.devices[0].tso_packets')" 64 2000
	plant tso_falls_back
	try -n 4M
	is "after the fallback" "$(direction '.sender | [.gso_packet_bytes > 3000, .facts.devices[0].tso_packets]')" \
		'[true,0]'
}

a_is_busy()
{
	(($(counted "$A" a0 11) > 500))
}

# breaks_under_load BUG COMMAND ARGUMENT...   the run's JSON is the last command's, and its text is noted
breaks_under_load()
{
	plant "$1"
	spawn command "$A" "$SOCKGEN" run "$TARGET" -i 0 -v --save "$TMP/saved" "${@:3}"
	eventually a_is_busy
	inside "$A" bash -ec "$2" || fail "cannot do $2"
	wait "$PID"
	note_from 'stall at the sender'
	mv "$TMP/saved" "$TMP/command.out"
}

# The other queues go on, and the watchdog names the one that the snapshot does.
one_queue_is_not_woken()
{
	local queue

	use_nic testnic
	breaks_under_load resize_no_wake 'ethtool -G a0 tx 128' -u -P 16 -t 9
	[[ $(dmesg | tac) =~ transmit\ queue\ ([0-9]+)\ timed\ out ]] || fail "the watchdog saw nothing"
	queue=${BASH_REMATCH[1]}
	is "stopped queues" "$(direction '[.sender.facts.stall.devices[0].queues[] | select(.stopped_by) |
		.id, .stopped_by, .backlog_packets > 0, .tx_timeouts > 0]')" "[$queue,\"driver\",true,true]"
	contains log "$(direction .sender.facts.stall.log)" "transmit queue $queue timed out"
}

bql_stops_the_queue()
{
	local limits

	use_nic testnic
	inside "$A" ethtool -L a0 combined 1
	breaks_under_load bql_not_reset 'ip link set a0 down; ip link set a0 up
		ip neighbor replace 192.0.2.2 lladdr 02:00:00:00:00:02 dev a0' -u -t 4
	limits=$(ip netns exec "$A" sh -c 'cd /sys/class/net/a0/queues/tx-0/byte_queue_limits; cat inflight limit')
	is queue "$(direction '.sender.facts.stall.devices[0].queues[0] |
		"\(.stopped_by) \(.hung) \(.bql_inflight_bytes) \(.bql_limit_bytes)"')" "bql true ${limits/$'\n'/ }"
}

# The NIC sits on a request until the next one rings again.
a_doorbell_is_lost()
{
	use_nic testnic
	plant lost_doorbell
	exits 0 '' client "$TARGET" -i 0 -v --save "$TMP/saved" --rr -u -t 6 --reply-timeout 2 --idle-timeout 10
	note_from 'stall at the sender'
	mv "$TMP/saved" "$TMP/command.out"
	is "hung queues" "$(direction '[.sender.facts.stall.devices[0].queues[] | select(.hung) |
		.bql_inflight_bytes > 0]')" '[true]'
}

run_cases a_doorbell_is_lost each_queue_is_counted a_fallback_from_tso_shows one_queue_is_not_woken bql_stops_the_queue
