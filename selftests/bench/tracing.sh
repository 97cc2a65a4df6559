#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What tracing the kernel's drop reasons costs, where it can cost the most: on the
# fastest sender, and with the cheapest drop.  Figures are packets sent a second.
#
# shellcheck disable=SC2034 # bench.sh uses these variables
# shellcheck disable=SC2086 # the options are lists

TRACING=(tracing-no-drops tracing-flood)

# traced_as_asked OPTIONS   so that a kernel which cannot trace does not seem to do it for free
traced_as_asked()
{
	[[ $1 == *off* ]] || ! grep drop_reasons_error "$TMP/$CLIENT_OUT" || fail "nothing was traced"
}

by_sockgen_to_dummy()
{
	witnessed user_sends "--engine kernel --datapath driver -l 18 $1"
	traced_as_asked "$1" >&2
}

# One datagram in 256 gets through, which keeps the receiver waiting for more.
by_sockgen_to_nftables()
{
	local sent

	far nft -f - <<-END || fail "cannot load the rule"
		table netdev bench {
			chain in {
				type filter hook ingress device b0 priority 0
				meta l4proto udp @th,64,32 0xbe9be955 @th,120,8 != 0 counter drop
			}
		}
	END
	by_sockgen "-u -l 18 --datapath driver --peer-datapath socket $1" >/dev/null
	[[ $(far nft list table netdev bench) =~ packets\ ([0-9]+) ]]
	far nft delete table netdev bench
	sent=$(after "$CLIENT_OUT" sender datagrams)
	within "packets that the rule dropped" "${BASH_REMATCH[1]}" $((sent * 99 / 100)) "$sent"
	traced_as_asked "$1"
	calculate "1e9 * $sent / $(after "$CLIENT_OUT" sender elapsed_ns)"
}

work_tracing_no_drops()
{
	one_end "64-byte frames on the driver datapath, into a dummy device" || return 0
	contender "drop-reasons off" sockgen_to_dummy "--drop-reasons off"
	contender "drop-reasons auto" sockgen_to_dummy "--drop-reasons auto"
	target 0.98 "no tracing" auto off
}

# Both ends trace, and share the host, so each drop runs two programs.
work_tracing_flood()
{
	[[ ! $REMOTE ]] || return 0
	TITLE="64-byte frames on the driver datapath, into an nftables ingress drop"
	UNIT="k packets/s" DIVISOR=1000 ITEM=packet ITEM_SIZE=1 ALWAYS_BUSY=yes
	[[ ! ${ICOUNT-} ]] || SECONDS_EACH=1
	contender "drop-reasons off" sockgen_to_nftables "--drop-reasons off ${ICOUNT:+-t 0.3}"
	contender "drop-reasons auto" sockgen_to_nftables "--drop-reasons auto"
	contender "drop-reasons all" sockgen_to_nftables "--drop-reasons all ${ICOUNT:+-t 0.3}"
	target 0.98 "no tracing" auto off
	target - "no tracing" all off
}
