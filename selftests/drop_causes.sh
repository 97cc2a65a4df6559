#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each cause of drops on both engines, and the limits of tracing them.
#
# suite: all

# shellcheck source=lib_drop_reasons.sh
. "$(dirname "$0")/lib_drop_reasons.sh"

# Without TSO, a packet that the rule counts is one segment.
tcp_through_a_firewall()
{
	need_tracing
	configure "$A" <<<'link set a0 gso_max_segs 1'
	netem delay 5ms
	rules "$B" 'meta length > 1000 numgen inc mod 16 15 counter name dropped drop'
	try -t 1
	counter "$B" dropped
	limited_by filter "$PACKETS dropped as NETFILTER_DROP at the receiver"
}

# The sender is told of each drop, and sends the datagram again.
the_senders_firewall_loses_nothing()
{
	need_tracing
	at_hook "$A" filter output "$TEST_DATA $TENTH counter name dropped drop"
	try -u -k 300
	counter "$A" dropped
	is "reasons and loss" "$(direction '[.sender.facts.drop_reasons, (.losses | add), .drop_reason.host]')" \
		"[{\"NETFILTER_DROP\":$PACKETS},0,\"the sender\"]"
}

a_full_socket()
{
	need_tracing
	try -u -k 2000 --rcvbuf 2k --cpus 0 --peer-cpus 0
	first lost
	within "lost" "$VALUE" $(($(snmp "$B" Udp RcvbufErrors) - 7)) "$(snmp "$B" Udp RcvbufErrors)"
	is "reasons and place" "$(direction '[.receiver.facts.drop_reasons, .losses.receiver_socket]')" \
		"[{\"SOCKET_RCVBUFF\":$VALUE},$VALUE]"
}

loopback_is_traced_on_request()
{
	need_tracing
	TARGET=netns:$A
	rules "$A" "$TEST_DATA $TENTH drop"
	try -u -b 10M -k 200 --to 127.0.0.1
	contains "the reason" "$(direction .receiver.facts.drop_reasons_error)" "--drop-reasons all"
	try -u -b 10M -k 200 --to 127.0.0.1 --drop-reasons all
	named '' NETFILTER_DROP:20 receiver_stack 20 filter
}

a_flood_ends_the_tracing()
{
	local flood=(-u -l 18 -k 60000 --datapath driver --peer-datapath socket)

	need_tracing
	at_ingress "$B" b0 "$TEST_DATA counter name dropped drop"
	whatever_the_status client "$TARGET" -J "${flood[@]}" --drop-reasons all
	counter "$B" dropped
	named '' "NETFILTER_DROP:$PACKETS" receiver_stack "$PACKETS" filter
	(($(direction '.sender.packets_per_second | floor') > 20000)) || skip "this machine is too slow for a flood"
	whatever_the_status client "$TARGET" -J "${flood[@]}"
	within "traced drops" "$(direction .receiver.facts.drop_reasons.NETFILTER_DROP)" 7000 59999
	limited_by filter 'at least'
}

without_the_privilege()
{
	need_tracing
	rules "$B" "$TEST_DATA $TENTH drop"
	spawn serve "$B" setpriv --bounding-set -all,+net_admin "$SOCKGEN" serve
	eventually logged serving
	exits 0 '' client $B4 -u -b 10M -k 200
	printed 'drop reasons are not known: tracing needs CAP_BPF and CAP_PERFMON' 'unattributed 20'
}

no_program_is_loaded()
{
	! grep -q 'bpf_prog_.*_count_drop' /proc/kallsyms
}

sigkill_leaves_nothing()
{
	need_tracing
	serve --engine kernel
	spawn_client run -u -b 1M -t 30
	eventually is_tracing 2
	! no_program_is_loaded || skip "/proc/kallsyms does not list BPF programs"
	# shellcheck disable=SC2046 # a list
	kill -KILL $(ip netns pids "$A") $(ip netns pids "$B")
	eventually no_program_is_loaded
}

every_output_names_it()
{
	need_tracing
	try -u -b 10M -k 200 --save "$TMP/before.json"
	rules "$B" "$TEST_DATA $TENTH drop"
	exits 0 '' client "$TARGET" -u -b 10M -k 200 --save "$TMP/after.json"
	printed 'dropped: NETFILTER_DROP 20' 'losses: receiver_stack 20' 'limit: filter' 'nft list ruleset'
	exits 0 '' client "$TARGET" -u -b 10M -k 200 --brief
	printed '20 lost (10' ', 20 dropped as NETFILTER_DROP at the receiver'
	whatever_the_status "$SOCKGEN" diff "$TMP/before.json" "$TMP/after.json"
	printed 'drop reasons' 'NETFILTER_DROP at the receiver'
	exits 0 '' "$SOCKGEN" report --csv "$TMP/after.json"
	printed ',drop_reason_name,drop_reason_host,drop_reason_packets' ',"NETFILTER_DROP","the receiver",20,'
}

run_cases "on "{kernel,user}" "{"a_firewall 10 filter","a_firewall 100 any",rp_filter,a_policer} \
	"on "{kernel,user}" "{a_missing_route,a_failed_neighbor,"a_bad_checksum "{40,1000}} \
	"on "{kernel,user}" "{a_full_backlog,an_ipsec_policy,a_full_socket} \
	"a_firewall 10 filter -6 -P 3 -l 4000" "a_firewall 10 filter -l 32 -b 500pps" tcp_through_a_firewall \
	the_senders_firewall_loses_nothing loopback_is_traced_on_request a_flood_ends_the_tracing \
	without_the_privilege sigkill_leaves_nothing every_output_names_it
