#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The peer as the kernel's driver tests name it, and one with nothing installed
#
# suite: ci
# tests: the tool

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

a_namespace_from_net_config()
{
	cd "$TMP" || exit
	printf '%s\n' NETIF=a0 REMOTE_TYPE=netns "REMOTE_ARGS=\"$B\"" LOCAL_V4=$A4 REMOTE_V4=$B4 \
		LOCAL_V6=2001:db8::1 REMOTE_V6=2001:db8::2 >net.config
	rules "$B" "ip6 saddr 2001:db8::1 $TEST_DATA counter name seen"
	exits 0 '' client -u -k 100 -b 10M
	exits 0 '' client -u -k 30 -b 10M -4
	counter "$B" seen
	is "datagrams over IPv6" "$PACKETS" 100
}

# The guest has this program's libraries, and its sshd has no sockgen in PATH.
deployed_over_ssh()
{
	start_sshd
	rules "$B" "ip dscp ef $TEST_DATA counter name seen"
	NETIF=a0 REMOTE_TYPE=ssh REMOTE_ARGS=an-alias REMOTE_V4=$B4 exits 0 '' \
		client --deploy --peer-program "$SOCKGEN" -u -k 100 -b 10M --dscp EF -J
	load_json r "$TMP/command.out"
	expect r receiver.datagrams=100 receiver.engine=kernel
	counter "$B" seen
	is "marked datagrams" "$PACKETS" 100
}

# Copies the test to a folder of its own, and sets DROPPED to the command that runs it
drop_in()
{
	cp "$HERE/sockgen_qualify.sh" "$TMP"
	printf '%s\n' NETIF=a0 REMOTE_TYPE=netns "REMOTE_ARGS=$B" LOCAL_V4=$A4 REMOTE_V4=$B4 \
		LOCAL_V6=2001:db8::1 REMOTE_V6=2001:db8::2 >"$TMP/net.config"
	DROPPED=(env "PATH=$PATH:${SOCKGEN%/*}" "$TMP/sockgen_qualify.sh")
}

qualify_as_a_kselftest()
{
	drop_in
	rules "$B" "meta nfproto ipv4 $TEST_DATA counter name dropped" \
		"meta nfproto ipv6 $TEST_DATA counter name seen"
	exits 0 '' inside "$A" "${DROPPED[@]}" --only traffic
	is TAP "$(grep -v '^#' "$TMP/command.out" | xargs)" 'TAP version 13 1..1 ok 1 traffic'
	counter "$B" dropped
	within "datagrams over IPv4" "$PACKETS" 1 100000
	counter "$B" seen
	within "datagrams over IPv6" "$PACKETS" 1 100000
}

has_mtu()
{
	[[ $(ip -n "$A" link show a0) == *" mtu $1 "* ]]
}

two_sigterms_leave_the_device_as_it_was()
{
	drop_in
	set -m
	spawn test "$A" "${DROPPED[@]}" --set mtu=1400 --peer-set mtu=1400
	set +m
	eventually has_mtu 1400
	kill -TERM -- "-$PID"
	sleep 0.01
	kill -TERM -- "-$PID"
	ended "$PID" 1
	eventually has_mtu 1500
	eventually no_tool_flows
}

run_cases a_namespace_from_net_config deployed_over_ssh qualify_as_a_kselftest \
	two_sigterms_leave_the_device_as_it_was
