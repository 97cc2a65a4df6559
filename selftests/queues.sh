#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Packet rates and sizes, the rows of queues and streams, and the snapshot of a stall.
#
# suite: ci
# nics: e1000e virtio_net

# shellcheck source=lib_bottleneck.sh
. "$(dirname "$0")/lib_bottleneck.sh"

# nearly WHAT FILTER WANTED   to within 2%
nearly()
{
	within "$1" "$(direction "$2 | round")" $(($3 * 98 / 100)) $(($3 * 102 / 100))
}

# own_count NAMESPACE DEVICE NAME   from ethtool -S
own_count()
{
	inside "$1" ethtool -S "$2" | sed -n "s/^ *$3: //p"
}

# veth passes a GSO packet on whole, so nftables at B sees what both stacks had.
a_fallback_shows()
{
	rules "$B" 'counter name seen'
	try -n 20M
	counter "$B" seen
	within "the witness's mean" $((OCTETS / PACKETS)) 4000 65536
	nearly GSO .sender.gso_packet_bytes $((OCTETS / PACKETS))
	nearly GRO .receiver.gro_packet_bytes $((OCTETS / PACKETS))
	nearly device .sender.device_packet_bytes $((OCTETS / PACKETS + 14))
	nearly packets '.sender | .device_packets_per_second * .elapsed_ns / 1e9' "$PACKETS"
	is "queues that veth does not count" "$(direction '.receiver.facts.devices[0].queues // []')" '[]'

	offloads "$A" a0 tso off
	try -n 2M
	is "after tso off" "$(direction '[.sender.gso_packet_bytes > 3000,
		.sender.device_packet_bytes <= 1514, .receiver.gro_packet_bytes <= 1500]')" '[true,true,true]'
}

queues_are_as_ethtool_says()
{
	local counts

	(($(nproc) > 1)) || skip "veth has one queue for each CPU"
	inside "$A" ethtool -L a0 rx 2 tx 2 && inside "$B" ethtool -L b0 rx 2 tx 2
	offloads "$A" a0 tso off
	offloads "$B" b0 gro on
	exits 0 '' client "$TARGET" -u -P 16 -k 320 -b 200k -l 100 -i 0 --save "$TMP/saved"
	counts=$(jq -r '.runs[0].directions[0].receiver.queue_packets | join(" ")' "$TMP/saved")
	# The streams' hellos came before the run, and some end markers may come after it.
	for queue in 0 1; do
		within "not counted in queue $queue" \
			$(($(own_count "$B" b0 rx_queue_${queue}_xdp_packets) - $(cut -d' ' -f$((queue + 1)) <<<"$counts"))) 0 48
	done
	within "both queues" $((${counts/ /+})) 320 500
	contains rows "$(tr -s ' \n' ' ' <"$TMP/command.out")" "receiver b0 rx-0 ${counts% *} "
	is "rows of streams" "$(grep -cE '^  [0-9]+ +2000 .*bit/s' "$TMP/command.out")" 16
	contains CSV "$("$SOCKGEN" report --csv "$TMP/saved")" ",$counts,"
}

qstats_agree_with_the_device()
{
	use_nic virtio_net
	try -u -k 200 -b 5M
	[[ $(direction '.sender.facts.devices[0].queues') != null ]] || fail "there are no queues"
	is "tx queue" "$(direction '.sender.facts.devices[0] |
		[.queues[] | select(.type == "tx") | .id, .packets]')" \
		"[0,$(direction '.sender.facts.devices[0].counters.tx_packets')]"
	within "rx queue" "$(direction '.receiver.queue_packets[0]')" 200 220
	is "per interrupt" "$(direction '.sender | 1000 * .packets_per_interrupt | round')" \
		"$(direction '.sender.facts.devices[0] |
			1000 * (.counters.tx_packets + .counters.rx_packets) / .interrupts | round')"
}

tso_as_fragments()
{
	local before

	use_nic e1000e
	before=$(own_count "$A" a0 tx_tcp_seg_good)
	try -n 2M
	is "TSO packets" "$(direction '.sender.facts.devices[0].tso_packets')" \
		$(($(own_count "$A" a0 tx_tcp_seg_good) - before))
	(($(snmp "$B" Ip ReasmOKs))) || skip "this e1000e segments TCP as it should"
	limited_by offload 'TCP arrived as fragments: TSO is broken on a0 at the sender'
	offloads "$A" a0 tso off
	try -n 1M
	is "without TSO" "$(direction '[.limit.cause != "offload", .sender.facts.devices[0].tso_packets]')" \
		'[true,0]'
}

a_has_sent()
{
	(($(counted "$A" a0 11) > 20))
}

# stalled_run PEER ARGUMENT...   a qdisc keeps every packet for a while; the kernel logs a line
stalled_run()
{
	[[ $DISRUPTIVE == yes ]] || skip "writing to the kernel's log takes DISRUPTIVE=yes"
	echo '<6>sockgen selftest: before the run' >/dev/kmsg
	spawn command "$A" "$SOCKGEN" run "$@" -u -b 1M -l 1000 -t 3 -i 0
	eventually a_has_sent
	shape "$A" a0 tbf rate 8bit burst 1600 limit 1m
	echo '<6>sockgen selftest: <b>during</b> the run' >/dev/kmsg
	sleep 1.5
	tc -n "$A" qdisc delete dev a0 root
	ended "$PID" 0
}

a_stall_has_a_snapshot()
{
	stalled_run "$TARGET" --save "$TMP/saved" --sndbuf 16k
	printed 'stall at the sender: snapshot at' 'tx-0 was held by its qdisc' '] sockgen selftest: <b>during' \
		'tx queue 0 of a0 at the sender was held by its qdisc' 'stall at the receiver: snapshot at'
	mv "$TMP/saved" "$TMP/command.out"
	is log "$(direction '[.receiver.facts.stall.log.lines[] | select(.from_user) | .level, .text]')" \
		'[6,"sockgen selftest: <b>during</b> the run"]'
	is queue "$(direction '.sender.facts.stall | [.tx_timeouts, (.devices[0] | .link_up, .qdisc,
		.backlog_packets > 0, .queues[0].stopped_by)]')" '[0,true,"tbf",true,"qdisc"]'
}

# Nothing that the server sends has the line, whatever a client would make of it.
a_server_hides_its_log()
{
	serve --engine "$ENGINE"
	stalled_run "$B4" -J
	is "the server's log" "$(direction '.receiver.facts.stall.log')" \
		'{"error":"a server does not show it; use an ssh: peer"}'
	is "the server's result" "$(direction .receiver | grep -c selftest)" 0
	contains "the client's log" "$(direction .sender.facts.stall.log)" during
}

a_slow_sender_is_no_stall()
{
	try -u -b 2pps -k 3
	is snapshots "$(direction '[.sender, .receiver | .facts.stall]')" '[null,null]'
}

brief_names_the_loss()
{
	rules "$B" "$TEST_DATA @th,96,32 7 counter name dropped drop"
	exits 0 '' client "$TARGET" -u -k 500 -b 5M -l 1000 -i 0 --brief
	counter "$B" dropped
	printed "loss: $PACKETS lost (0.2%)"
	is lines "$(wc -l <"$TMP/command.out")" 6
}

show_has_time_loss_and_peer()
{
	rules "$B" "$DATA @th,96,32 7 drop"
	transfer udp count=100 rate=1000pps bind=$A4:7000
	exits 0 '' "$SOCKGEN" show
	is heading "$(head -n 1 "$TMP/command.out" | xargs)" 'FLOW PROTO ROLE STATE BYTES RATE ELAPSED LOSS PEER'
	contains sink "$(grep -- -rx "$TMP/command.out" | xargs)" \
		"$(printf %.2f "${S[rx.elapsed_ns]}e-9")s 1(1%) $A4:7000"
	contains sender "$(grep -- -tx "$TMP/command.out" | xargs)" "s - $B4:5001"
}

run_cases a_fallback_shows queues_are_as_ethtool_says qstats_agree_with_the_device tso_as_fragments \
	a_stall_has_a_snapshot a_server_hides_its_log a_slow_sender_is_no_stall brief_names_the_loss \
	show_has_time_loss_and_peer
