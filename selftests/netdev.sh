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

run_cases a_namespace_from_net_config deployed_over_ssh
