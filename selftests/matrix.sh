#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# sockgen matrix on many namespaces.  Host N is 198.18.N.2, on a link of its own
# to B, which routes, and counts the datagrams of each pair.
#
# suite: all
# tests: the tool

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

HOST=sockgen-$$-h

remove_hosts()
{
	printf 'netns delete %s\n' "${HOSTS[@]#netns:}" | ip -force -batch -
}

# star COUNT   sets HOSTS, a list of peers
star()
{
	local n

	HOSTS=()
	for ((n = 1; n <= $1; n++)); do
		HOSTS+=("netns:$HOST$n")
	done
	trap 'end_jobs; remove_hosts' EXIT
	printf 'netns add %s\n' "${HOSTS[@]#netns:}" | ip -batch - || fail "cannot make the hosts"
	inside "$B" sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.default.disable_ipv6=1
	for ((n = 1; n <= $1; n++)); do
		echo "link add port$n up type veth peer name eth0 netns $HOST$n"
		echo "address add 198.18.$n.1/24 dev port$n"
	done | configure "$B"
	for ((n = 1; n <= $1; n++)); do
		configure "$HOST$n" <<-END
			$(quietly_up eth0)
			address add 198.18.$n.2/24 dev eth0
			route add default via 198.18.$n.1
		END
	done
	inside "$B" nft -f - <<-END || fail "cannot load the rules"
		table ip witness {
			set pairs {
				type ipv4_addr . ipv4_addr
				flags dynamic
				size 1000
				counter
			}
			chain through {
				type filter hook prerouting priority 0
				meta l4proto udp @th,64,32 0xbe9be955 add @pairs { ip saddr . ip daddr }
			}
		}
	END
}

# pairs_agree COUNT DATAGRAMS   the router saw so many for each pair that the result has
pairs_agree()
{
	local pattern='198\.18\.([0-9]+)\.2 \. 198\.18\.([0-9]+)\.2 counter packets ([0-9]+)' seen

	seen=$(inside "$B" nft list set ip witness pairs | grep -oE "$pattern" |
		sed -E "s/$pattern/\1,\2,\3/" | sort)
	is "pairs with $2 datagrams" "$(grep -c ",$2\$" <<<"$seen")" "$1"
	is "sender, receiver and datagrams" "$(cut -d, -f4,5,9 "$TMP/command.out" |
		sed "1d; s/\"netns:$HOST\([0-9]*\)\"/\1/g" | sort)" "$seen"
}

eight_hosts_in_turn()
{
	star 8
	exits 0 '' "$SOCKGEN" matrix "${HOSTS[@]}" -u -k 20 -l 100 --csv
	pairs_agree 56 20
}

# One namespace is not there, and another has lost its link.
dead_hosts_cost_only_their_cells()
{
	star 4
	configure "${HOST}3" <<<'route delete default'
	configure "$B" <<<'link delete port3'
	configure "${HOST}3" <<<$'link set lo up\naddress add 198.18.3.2/32 dev lo'
	exits 1 '14 tests failed' "$SOCKGEN" matrix "${HOSTS[@]::2}" netns:nowhere "${HOSTS[@]:2}" \
		-u -k 20 -l 100 --csv "$@"
	pairs_agree 6 20
	eventually no_tool_flows
}

# In turn, each would have the whole link, and together they would have seven times that.
incast_shares_the_link()
{
	star 8
	shape "$B" port8 netem rate 2mbit limit 50
	exits 0 '' "$SOCKGEN" matrix "${HOSTS[@]::7}" --receiver "${HOSTS[7]}" --at-once -t 4 -J \
		--timeout $PATIENCE --idle-timeout $PATIENCE
	is "cells with data" "$(query '[.runs[].directions[0] | select(.receiver.bytes > 0)] | length')" 7
	VALUE=$(query '.matrix.totals[0].bits_per_second.median | floor')
	within "their total" "$VALUE" 1 4000000
	on_slow_machine "the senders start late" within "their total" "$VALUE" 500000 4000000
}

# cost SENDERS   to the last host: sets COST to processes, page faults and peak KiB
cost()
{
	local before

	before=$(sed -n 's/^processes //p' /proc/stat)
	exits 0 '' "$TIME" -o "$TMP/usage" -f '%R %M' "$SOCKGEN" matrix "${HOSTS[@]::$1}" \
		--receiver "${HOSTS[79]}" -u -k 5 -l 100 -i 0 --csv
	read -ra COST <<<"$(($(sed -n 's/^processes //p' /proc/stat) - before)) $(<"$TMP/usage")"
}

# Work is counted, not timed.  If it grew with the square, it would grow a hundredfold.
# An emulator cannot run so many at once; host/matrix.sh does.
eighty_hosts_cost_ten_times_eight()
{
	local few i what=(processes "page faults" "peak memory")

	TIME=$(type -P time) || skip "time is missing"
	star 80
	cost 8
	few=("${COST[@]}")
	inside "$B" nft flush set ip witness pairs
	cost 79
	pairs_agree 79 5
	for i in 0 1 2; do
		within "${what[i]}, after ${few[i]} for eight" "${COST[i]}" 1 $((15 * few[i]))
	done
	eventually no_tool_flows
}

run_cases eight_hosts_in_turn dead_hosts_cost_only_their_cells \
	'dead_hosts_cost_only_their_cells --at-once' incast_shares_the_link \
	eighty_hosts_cost_ten_times_eight
