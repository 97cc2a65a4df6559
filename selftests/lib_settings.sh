#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the selftests of --set share.  ethtool, ip and sysfs are the witnesses.

# shellcheck source=lib_tool.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib_tool.sh"

# in_sysfs NAMESPACE COMMAND   for a shell in /sys/class/net, as that namespace sees it
in_sysfs()
{
	ip netns exec "$1" sh -c "cd /sys/class/net && $2"
}

# state NAMESPACE DEVICE   prints all that a change could touch
state()
{
	in_sysfs "$1" "for option in k g l c a -show-priv-flags; do ethtool -\$option $2; done
		grep . $2/queues/*/byte_queue_limits/limit_m* $2/queues/*/?ps_cpus
		grep . /proc/sys/net/ipv6/conf/$2/*
		ip -d address; ip route; ip -6 route; tc qdisc show dev $2
		ip neighbor show nud permanent | sort" 2>/dev/null
}

remember()
{
	state "$A" a0 >"$TMP/a.before"
	state "$B" b0 >"$TMP/b.before"
}

all_is_back()
{
	state "$A" a0 | diff "$TMP/a.before" - && state "$B" b0 | diff "$TMP/b.before" -
}

# running ARGUMENT...   a run to B that goes on until it is stopped; sets PID
running()
{
	set -m
	spawn command "$A" "$SOCKGEN" run "${TARGET:-netns:$B}" -t 0 -i 0.1 -b 1M "$@"
	set +m
	eventually has_begun
}

has_begun()
{
	has_printed command && return
	kill -0 "$PID" || fail "the run ended: $(<"$TMP/command.err")"
	false
}

# The second signal comes while the devices are being put back.
stop_twice()
{
	kill -TERM "$PID"
	sleep 0.05
	kill -TERM "$PID" 2>/dev/null
	wait "$PID"
	all_is_back || fail "not everything was back when the tool ended: $(<"$TMP/command.err")"
}

# shows NAMESPACE OPTION DEVICE PATTERN...   ethtool's last line for each name matches
shows()
{
	local output pattern

	output=$(inside "$1" ethtool "$2" "$3" | tr -s '\t ' ' ')
	for pattern in "${@:4}"; do
		is "ethtool $2 $3" "$(grep "^ *${pattern%%:*}:" <<<"$output" | tail -n 1 |
			sed 's/^ //')" "$pattern"
	done
}

# quick STATUS MESSAGE-PART ARGUMENT...   a short run to B
quick()
{
	exits "$1" "$2" inside "$A" "$SOCKGEN" run "${TARGET:-netns:$B}" -n 20k "${@:3}"
}

# recorded END FILTER   on the device under test, in the last command's first run
recorded()
{
	query ".runs[0].directions[0].$1.facts.devices[0] | $2"
}

# changed_in FILE FILE   prints what diff lists for the sender's device
changed_in()
{
	"$SOCKGEN" diff -J "$@" | jq -r '.changes[] | select(.where | endswith(" a0")) |
		"\(.what): \(.a | join(",")) -> \(.b | join(","))"'
}
