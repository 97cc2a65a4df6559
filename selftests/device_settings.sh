#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# --set, --peer-set and --sweep set:, and the settings that a result records
#
# suite: ci
# tests: the tool
# nics: testnic

# shellcheck source=lib_settings.sh
. "$(dirname "$0")/lib_settings.sh"

# A small MTU takes IPv6 off the device, with its addresses, routes, neighbours and sysctls.
sets_and_puts_back()
{
	use_nic testnic
	configure "$A" <<-END
		route add 2001:db8:7::/64 via 2001:db8::2
		link add tagged link a0 type vlan id 7
	END
	in_sysfs "$A" 'echo 7 >/proc/sys/net/ipv6/conf/a0/hop_limit && echo 2 >a0/queues/rx-3/rps_cpus &&
		echo 9000 >a0/queues/tx-3/byte_queue_limits/limit_max'
	remember
	running --set 'SG = Off' --set ring-tx=max --set bql-limit_max=30k --set channels=2 \
		--set rx-usecs=77 --set mtu=1000 --set xdp=on --peer-set mtu=1000 --peer-set gro=off \
		--set spare=on
	shows "$A" --show-priv-flags a0 'spare : on'
	shows "$A" -k a0 'scatter-gather: off' 'tcp-segmentation-offload: off'
	shows "$A" -g a0 'TX: 1024'
	shows "$A" -l a0 'Combined: 2'
	shows "$A" -c a0 'rx-usecs: 77'
	shows "$B" -k b0 'generic-receive-offload: off'
	is BQL "$(in_sysfs "$A" 'cat a0/queues/*/byte_queue_limits/limit_max' | xargs)" '30720 30720'
	contains a0 "$(ip -n "$A" link show a0)" 'mtu 1000 xdp '
	contains b0 "$(ip -n "$B" link show b0)" 'mtu 1000 '
	stop_twice
}

# Every process that has the tool's name dies at once, as by pkill -9 sockgen.
even_when_killed()
{
	local victims

	remember
	running --set tx=off --set mtu=1200 --peer-set mtu=1200
	shows "$A" -k a0 'tx-checksumming: off'
	mapfile -t victims < <(grep -ls "^[0-9]* (sockgen) . $PID " /proc/[0-9]*/stat | cut -d/ -f3)
	within agents ${#victims[@]} 2 2
	kill -KILL "$PID" "${victims[@]}"
	wait "$PID"
	eventually all_is_back
}

reports_refusals()
{
	use_nic testnic
	remember
	quick 1 'a0 refused ring-tx=2048: requested ring size exceeds maximum (the most is 1024)' \
		--set tso=off --set ring-tx=2048
	quick 1 'a0: that flag is forbidden' --set forbidden=on
	quick 1 'a0 kept tso off' --set tso=on --set sg=off
	quick 4 'a0 has lro fixed at off' --set lro=on
	quick 4 "netns:$B: b0 does not support pause-rx" --peer-set pause-rx=on
	quick 1 "'tsoo' is not a device setting" --set tsoo=on
	all_is_back || fail "a refusal left a change behind"
}

judges_a_sweep()
{
	use_nic testnic
	quick 0 '' --sweep set:RX_usecs=0,50 --repeat 3 --save "$TMP/sweep.json"
	contains text "$(<"$TMP/command.out")" $'A: set:rx-usecs=0\nB: set:rx-usecs=50'
	contains text "$(<"$TMP/command.out")" 'Verdict: '
	cp "$TMP/sweep.json" "$TMP/command.out"
	is "order of the runs" \
		"$(query '[.runs[].directions[0].sender.facts.devices[0].coalesce["rx-usecs"]]')" \
		'[0,50,0,50,0,50]'
	is judgement "$(query '.differences[] | [.comparisons[0].a.runs, .comparisons[0].b.runs,
		(.changes[] | select(.what == "rx-usecs") | .a, .b)]')" '[3,3,["0"],["50"]]'
}

diff_lists_changes()
{
	use_nic testnic
	quick 0 '' -J --save "$TMP/a.json"
	is recorded "$(recorded receiver '[.rings.rx, .channels.combined, .bql.limit_min, .xdp,
		.lowest, .carrier]')" '[256,4,0,"off",true,true]'
	in_sysfs "$A" 'ethtool -G a0 rx 64 && ethtool -L a0 combined 2 &&
		echo 3000 >a0/queues/tx-1/byte_queue_limits/limit_max'
	quick 0 '' --save "$TMP/b.json" --set xdp=on
	is changes "$(changed_in "$TMP/a.json" "$TMP/b.json")" "$(
		cat <<-END
			ring-rx: 256 -> 64
			channels-combined: 4 -> 2
			bql-limit-max: 1879048192 -> 1879048192,3000 on tx-1
			xdp: off -> native
		END
	)"
}

server_changes_nothing()
{
	serve -4
	remember
	TARGET=$B4 quick 2 'a server changes no device' --peer-set mtu=1400
	contains answer "$(inside "$A" socat -t 5 - "TCP:$B4:5301" <<-END
		{"type":"hello","protocol":1}
		{"type":"configure","action":"set","device":"b0","name":"mtu","value":"1400"}
	END
	)" 'refused: a server changes no device for a client'
	all_is_back || fail "the server changed its device"
}

run_cases sets_and_puts_back even_when_killed reports_refusals judges_a_sweep diff_lists_changes \
	server_changes_nothing
