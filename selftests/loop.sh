#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# sockgen run --loop.  The ports are a veth pair in A, or two real cards.
#
# suite: ci
# tests: the tool
# nics: tulip

# shellcheck source=lib_bottleneck.sh
. "$(dirname "$0")/lib_bottleneck.sh"

# One is up, and both have settings that a change of namespace wipes out.
two_ports()
{
	configure "$A" <<-END
		link add p0 mtu 1400 type veth peer name p1 mtu 1400
		$(quietly_up p0)
		address add fe80::7/64 dev p0 nodad
	END
	inside "$A" sh -c 'cd /proc/sys/net && echo 2 >ipv4/conf/p0/rp_filter &&
		echo 1 >ipv6/conf/p1/disable_ipv6 && echo 5000 >ipv4/neigh/p1/base_reachable_time_ms'
	eventually is_as_it_was
	BEFORE=$(state)
}

state()
{
	ip -n "$A" -d address show | grep -v '^ *valid_lft'
	inside "$A" sh -c 'cd /proc/sys/net && grep -s . ipv[46]/conf/p[01]/* ipv4/neigh/p[01]/*_ms'
}

is_as_it_was()
{
	if [[ $BEFORE ]]; then
		[[ $(state) == "$BEFORE" ]]
	else
		[[ $(ip -n "$A" link show p0) == *LOWERLAYERDOWN* ]]
	fi
}

loop()
{
	inside "$A" "$SOCKGEN" run --loop "$@"
}

goes_over_the_wire()
{
	local ports

	read -ra ports < <(nic_ports tulip)
	((${#ports[@]})) || skip "there are no cabled cards for tulip; see NICS"
	BEFORE=$(ip link show "${ports[0]}" | head -n 1 | cut -d' ' -f1-5)
	exits 0 '' "$SOCKGEN" run --loop "${ports[0]},${ports[1]}" -n 300k --verify -J
	load_json r "$TMP/command.out"
	expect r from="${ports[0]}" to="${ports[1]}" sender.driver=tulip receiver.driver=tulip \
		receiver.bytes=307200 receiver.corrupt=0 loopback=false
	within "the card's own count" "$(<"/sys/class/net/${ports[1]}/statistics/rx_bytes")" 307200 $((1 << 40))
	is port "$(ip link show "${ports[0]}" | head -n 1 | cut -d' ' -f1-5)" "$BEFORE"
}

puts_the_ports_back()
{
	two_ports
	exits 0 '' loop 'p0, p1' -u -k 20 -6 --bidir -J
	load_json r "$TMP/command.out"
	expect r receiver.datagrams=20 receiver.device=p1 directions.0.receiver.device=p0 sender.size=1352
	ip -n "$A" link show p1 >/dev/null || fail "p1 was not back when the tool ended"
	eventually is_as_it_was
}

# even_when_killed SIGNAL   sent to the tool's whole process group
even_when_killed()
{
	two_ports
	set -m
	spawn command "$A" "$SOCKGEN" run --loop p0,p1 -t 60 -i 0.1 -b 1M
	set +m
	eventually has_printed command
	exits 1 'no interface named p0' loop p0,p1
	kill "-$1" -- -"$PID"
	wait "$PID"
	eventually is_as_it_was 2>/dev/null
	eventually no_tool_flows
}

when_the_keeper_is_killed()
{
	local keeper

	two_ports
	spawn command "$A" "$SOCKGEN" run --loop p0,p1 -t 0 -i 0.1 -b 1M
	eventually has_printed command
	keeper=$(grep -ls "^[0-9]* (port-keeper) . $PID " /proc/[0-9]*/stat | cut -d/ -f3)
	kill -KILL "$keeper" || fail "there is no keeper"
	kill -TERM "$PID"
	ended "$PID" 0
	eventually is_as_it_was
}

refuses_a_port_in_use()
{
	two_ports
	exits 1 'a0 is in use: it has an address' loop p0,a0
	exits 1 'lo is in use' loop lo,p0
	exits 1 'no interface named p9' loop p0,p9
	exits 2 'name two ports' loop p0
	exits 2 'not p0 twice' loop p0,p0
	exits 4 'takes root' inside "$A" setpriv --bounding-set=-sys_admin --inh-caps=-all \
		"$SOCKGEN" run --loop p0,p1
	is_as_it_was || fail "a refusal changed something"

	configure "$A" <<<'route add 2001:db8:7::/64 nexthop via fe80::2 dev a0 nexthop via fe80::2 dev p0'
	exits 1 'p0 is in use: a route' loop p0,p1
	configure "$A" <<<$'route delete 2001:db8:7::/64\nroute add 198.51.100.0/24 dev p0'
	exits 1 'p0 is in use: a route' loop p0,p1
	configure "$A" <<<'link set p1 promisc on'
	exits 1 'p1 is in use: it is promiscuous' loop p1,p0
	configure "$A" <<<'link set p1 promisc off'
	shape "$A" p1 netem delay 1ms
	exits 1 'p1 is in use: it has a qdisc' loop p1,p0
	configure "$A" <<<'link add tagged link p1 type vlan id 7'
	exits 1 'p1 is in use: another device' loop p1,p0
	configure "$A" <<<$'link delete tagged\nlink add br0 type bridge\nlink set p1 master br0'
	exits 1 'p1 is in use: it belongs to a bridge' loop p1,p0
}

ports_that_are_not_cabled_together()
{
	configure "$A" <<<$'link add q0 up type veth peer name q1\nlink add s0 up type veth peer name s1'
	exits 1 'nothing from q1 reaches s1' loop q1,s1
	ip -n "$A" link show s1 >/dev/null || fail "s1 is not back"
}

run_cases goes_over_the_wire puts_the_ports_back "even_when_killed KILL" "even_when_killed INT" \
	when_the_keeper_is_killed refuses_a_port_in_use ports_that_are_not_cabled_together
