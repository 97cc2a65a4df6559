#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the selftests of drop reasons share.  Each cause is counted by a witness too.

# shellcheck source=lib_bottleneck.sh
. "$(dirname "$0")/lib_bottleneck.sh"

TENTH='numgen inc mod 10 5'

need_tracing()
{
	[[ -e /sys/kernel/btf/vmlinux ]] || skip "this kernel has no CONFIG_DEBUG_INFO_BTF"
	[[ $(uname -m) != i?86 ]] || skip "drops are traced only on 64-bit kernels"
}

# at_hook NAMESPACE TYPE HOOK RULE   which may use the counter "dropped"
at_hook()
{
	inside "$1" nft -f - <<-END || fail "cannot load the rule"
		table inet witness {
			counter dropped {}
			chain $3 { type $2 hook $3 priority -500; $4; }
		}
	END
}

# mark_some NAMESPACE TYPE HOOK [MATCH]   test datagrams, with 1; the counter "dropped" has them
mark_some()
{
	at_hook "$1" "$2" "$3" "$TEST_DATA ${4-$TENTH} counter name dropped meta mark set 1"
}

# named SENDER'S RECEIVER'S PLACE COUNT CAUSE   the reasons are as jq prints them, without quotes
named()
{
	local got

	(($4)) || fail "the witness counted nothing"
	got=$(direction '[(.sender, .receiver | .facts | .drop_reasons // .drop_reasons_error),
		(.losses | with_entries(select(.value > 0))), .limit.cause] | map(tostring) | join(" ")')
	is "reasons, places and cause" "${got//\"/}" "{$1} {$2} {$3:$4} $5"
}

# a_firewall ONE-IN CAUSE RUN-ARGUMENT...
a_firewall()
{
	need_tracing
	rules "$B" "$TEST_DATA numgen inc mod $1 5 counter name dropped drop"
	try -u -b 10M -t 1 "${@:3}"
	counter "$B" dropped
	named '' "NETFILTER_DROP:$PACKETS" receiver_stack "$PACKETS" "${2/any/$(first cause; echo "$VALUE")}"
	first evidence
	contains evidence "$VALUE" "$PACKETS datagrams were lost"
	contains evidence "$VALUE" "$PACKETS dropped as NETFILTER_DROP at the receiver"
	first advice
	[[ $VALUE != *'raise the rate'* ]] || fail "the advice is: $VALUE"
}

# Data alone is marked, so that the streams can still be set up.
rp_filter()
{
	need_tracing
	# Early demux would spare a connected socket's datagrams the check.
	inside "$B" sysctl -qw net.ipv4.conf.all.{rp_filter,src_valid_mark}=1 net.ipv4.udp_early_demux=0
	configure "$B" <<<$'rule add fwmark 1 table 7\nroute add default dev lo table 7'
	mark_some "$B" filter prerouting ''
	try -u -b 10M -k 200
	named '' IP_RPFILTER:200 receiver_stack "$(snmp "$B" TcpExt IPReversePathFilter)" filter
	is nstat "$(direction .receiver.facts.nstat.TcpExtIPReversePathFilter)" 200
}

# The match is for the header of test data.
a_policer()
{
	local drops

	need_tracing
	tc -n "$B" -batch - <<-END || skip "this kernel has no u32 or no police"
		qdisc add dev b0 ingress
		filter add dev b0 ingress pref 7 protocol ip u32 match u32 0xbe9be955 0xffffffff at 28 \
			action police rate 2mbit burst 8k drop
	END
	try -u -b 10M -k 400
	drops=$(tc -n "$B" -s qdisc show dev b0 ingress | sed -n 's/.*(dropped \([0-9]*\),.*/\1/p')
	named '' "TC_INGRESS:$drops" receiver_device "$drops" filter
	limited_by filter "by b0's filter ingress pref 7 u32 action police"
	is "the filter's drops" "$(direction '.receiver.facts.devices[0].filter_drops | add')" "$drops"
}

a_missing_route()
{
	need_tracing
	through_a_router
	configure $R <<<'rule add fwmark 1 unreachable'
	mark_some $R filter prerouting
	try -u -b 10M -k 300 --observe netns:$R
	counter $R dropped
	named '' '' network "$PACKETS" loss
	is "the router's" "$(direction '.observers[0].facts | [.drop_reasons, .nstat.IpExtInNoRoutes]')" \
		"[{\"IP_INNOROUTES\":$PACKETS},$PACKETS]"
	limited_by loss "$PACKETS dropped as IP_INNOROUTES at netns:$R"
}

a_failed_neighbor()
{
	need_tracing
	configure "$A" <<-END
		rule add fwmark 1 table 7
		route add default via 192.0.2.9 table 7
		ntable change name arp_cache dev a0 retrans 20 mcast_probes 1
	END
	mark_some "$A" route output
	try -u -b 10M -k 200
	counter "$A" dropped
	named "NEIGH_FAILED:$PACKETS" '' sender_stack "$PACKETS" loss
}

# a_bad_checksum SIZE   UDP checks a short datagram at once, and a long one as it is read
a_bad_checksum()
{
	local errors

	need_tracing
	offloads "$A" a0 tx off
	inside "$A" nft -f - <<-END || fail "cannot load the rule"
		table inet damage {
			chain out { type filter hook postrouting priority 0; $TEST_DATA $TENTH @th,192,8 set 0; }
		}
	END
	try -u -b 1000pps -k 200 -l "$1"
	errors=$(snmp "$B" Udp InCsumErrors)
	named '' "UDP_CSUM:$errors" receiver_stack "$errors" loss
}

# Without the offload, a batch reaches the backlog as one burst.
a_full_backlog()
{
	local before limit=/proc/sys/net/core/netdev_max_backlog

	need_tracing
	[[ $DISRUPTIVE == yes ]] || skip "changing netdev_max_backlog takes DISRUPTIVE=yes"
	offloads "$A" a0 tx-udp-segmentation off
	# shellcheck disable=SC2064 # the value of now
	trap "end_jobs; echo $(<$limit) >$limit" EXIT
	echo 10 >$limit
	before=$(backlog_drops)
	whatever_the_status client "$TARGET" -J -i 0 -u -b 10M -t 0.3 -l 1000 --gso 16
	(($(backlog_drops) > before)) || fail "the backlog dropped nothing"
	is reasons "$(direction '[.receiver.facts.drop_reasons, .drop_reason.name]')" \
		"[{\"CPU_BACKLOG\":$(($(backlog_drops) - before))},\"CPU_BACKLOG\"]"
}

backlog_drops()
{
	local drops sum=0

	while read -r _ drops _; do
		((sum += 16#$drops))
	done </proc/net/softnet_stat
	echo $sum
}

an_ipsec_policy()
{
	need_tracing
	ip -n "$B" xfrm policy add dir in mark 1 action block || skip "this kernel has no IPsec"
	mark_some "$B" filter prerouting
	try -u -b 10M -k 200
	counter "$B" dropped
	named '' "XFRM_POLICY:$PACKETS" receiver_stack "$PACKETS" filter
}

# Each skb that netem drops is eight datagrams.
a_batch_counts_its_datagrams()
{
	need_tracing
	netem loss 20%
	try -u -k 800 -l 1000 --gso 8 -b 20M -6
	first lost
	((VALUE > $(qdisc_drops "$A" a0))) || fail "no batch was dropped"
	named "QDISC_DROP:$VALUE" '' sender_queue "$VALUE" loss
}

# Two tests run at once to the same address, and the firewall also drops what a third flow sends.
others_are_kept_apart()
{
	local first

	need_tracing
	rules "$B" 'udp dport 9 drop' "udp dport 6001 $TEST_DATA $TENTH drop" \
		"udp dport 6002 $TEST_DATA numgen inc mod 4 0 drop"
	start other "$A" protocol=udp connect=$B4:9 header=none rate=200pps duration=forever
	spawn first "$A" "$SOCKGEN" run "$TARGET" -J -u -b 200pps -k 400 --data-ports 6001-6001
	first=$PID
	try -u -b 200pps -k 400 --data-ports 6002-6002
	named '' NETFILTER_DROP:100 receiver_stack 100 filter
	within "others' drops" "$(direction .receiver.facts.other_drop_reasons.NETFILTER_DROP)" 200 100000
	is "others' drops at the sender" "$(direction .sender.facts.other_drop_reasons.NETFILTER_DROP)" null
	ended "$first" 0
	cp "$TMP/first.out" "$TMP/command.out"
	named '' NETFILTER_DROP:40 receiver_stack 40 filter
}

# traced_programs   prints how many BPF links the tool's processes hold
traced_programs()
{
	local pid

	for pid in $(pidof sockgen); do
		cat "/proc/$pid/fdinfo"/* 2>/dev/null
	done | grep -c '^link_type'
}

is_tracing()
{
	(($(traced_programs) == $1))
}
