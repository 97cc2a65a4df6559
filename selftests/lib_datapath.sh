#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The links and routes that the tests of the ip and driver datapaths need.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# IPv6 announces itself for some time, which a device's counters would show.  Sets BASE
# to the packets that have crossed so far.
without_ipv6()
{
	local namespace

	for namespace in "$A" "$B"; do
		inside "$namespace" sysctl -qw net.ipv6.conf.{all,default}.disable_ipv6=1
	done
	# shellcheck disable=SC2034 # for the tests
	BASE=$(device_count "$A" a0 tx packets)
}

# add_link N [OPTION...]   aN 10.0.N.1 --- bN 10.0.N.2, whose neighbours are resolved
add_link()
{
	ip link add "a$1" netns "$A" "${@:2}" type veth peer name "b$1" netns "$B" "${@:2}" ||
		fail "cannot add a link"
	configure "$A" <<<"$(quietly_up "a$1")"$'\n'"address add 10.0.$1.1/24 dev a$1"
	configure "$B" <<<"$(quietly_up "b$1")"$'\n'"address add 10.0.$1.2/24 dev b$1"
}

# In A, for 198.51.100.0/24
add_dummy()
{
	configure "$A" <<-END
		link add d0 type dummy
		$(quietly_up d0)
		address add 198.51.100.1/24 dev d0
	END
}

# ESP for UDP from A to B
protect_with_ipsec()
{
	local namespace

	for namespace in "$B" "$A"; do
		ip -n "$namespace" xfrm state add src $A4 dst $B4 proto esp spi 1 enc cipher_null '' ||
			skip "this kernel has no ESP"
	done
	ip -n "$A" xfrm policy add src $A4 dst $B4 proto udp dir out tmpl proto esp ||
		fail "cannot add the policy"
}
