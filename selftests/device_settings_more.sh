#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# --set with real drivers, with each kind of peer, and with each command
#
# suite: all
# tests: the tool
# nics: e1000e virtio_net vmxnet3 testnic

# shellcheck source=lib_settings.sh
. "$(dirname "$0")/lib_settings.sh"

on_e1000e()
{
	use_nic e1000e
	remember
	running -u --set ring-tx=100 --set rx-usecs=50 --set pause-autoneg=off --set pause-rx=off \
		--set tcp-segmentation-offload=off --set bql-limit-max=3000 --peer-set mtu=4000
	shows "$A" -g a0 'TX: 104'
	shows "$A" -c a0 'rx-usecs: 50'
	shows "$A" -a a0 'Autonegotiate: off' 'RX: off'
	shows "$A" -k a0 'tx-tcp-segmentation: off' 'tx-tcp6-segmentation: off'
	is warning "$(<"$TMP/command.err")" 'sockgen: a0 rounded ring-tx=100 to 104'
	stop_twice
	quick 4 'a0 refused xdp=on: Underlying driver does not support XDP in native mode' --set xdp=on
	quick 1 'a0 refused s0ix-enabled=on' --set s0ix-enabled=on
	quick 1 'a0 refused mtu=20000: mtu greater than device maximum' --set mtu=20000
}

records_e1000e()
{
	local irq changes

	use_nic e1000e
	quick 0 '' -u -J --save "$TMP/a.json"
	is "private flags" "$(recorded sender '.private_flags["s0ix-enabled"]')" 0
	irq=$(in_sysfs "$A" 'ls a0/device/msi_irqs' | head -n 1)
	echo 1 >"/proc/irq/$irq/smp_affinity_list"
	quick 0 '' -u --save "$TMP/b.json" --set pause-autoneg=off
	changes=$(changed_in "$TMP/a.json" "$TMP/b.json")
	contains changes "$changes" 'pause-autoneg: on -> off'
	[[ $changes =~ IRQ\ affinity:\ .*\ -\>\ 1\  ]] || fail "no change of affinity in: $changes"
}

# A sender by itself needs no answer from the other card.
records_the_rss_table()
{
	local ports

	read -ra ports < <(nic_ports vmxnet3)
	((${#ports[@]})) || skip "there are no cabled cards for vmxnet3; see NICS"
	echo "${ports[*]}" >"$TMP/.ports"
	configure "$A" <<<"link delete a0"
	ip link set "${ports[0]}" netns "$A" name a0
	ip link set "${ports[1]}" netns "$B" name b0
	host_up "$A" a0 1 2
	inside "$A" ethtool -X a0 equal 2 || skip "this vmxnet3 has no RSS table"
	exits 0 '' inside "$A" "$SOCKGEN" send $B4 -u -k 5 --save "$TMP/a.json"
	inside "$A" ethtool -X a0 weight 1 1
	exits 0 '' inside "$A" "$SOCKGEN" send $B4 -u -k 5 --save "$TMP/b.json"
	contains changes "$(changed_in "$TMP/a.json" "$TMP/b.json")" "RSS table: equal 2 -> $(
		inside "$A" ethtool -x a0 | sed -n 's/^ *[0-9]*:  //p' | xargs)"
}

on_virtio_net()
{
	use_nic virtio_net
	remember
	running --set xdp=on --set ring-tx=256 --set gro=off --set rx-gro-hw=off
	contains a0 "$(ip -n "$A" link show a0)" ' xdp '
	shows "$A" -k a0 'generic-receive-offload: off'
	stop_twice
	quick 1 'a0 refused channels=9: requested channel count exceeds maximum' --set channels=9
}

# The server's results must still get through, on a connection that began at 1,500 bytes.
sweeps_through_a_small_mtu()
{
	inside "$B" ethtool -K b0 tso off gso off >/dev/null
	serve -4
	remember
	TARGET=$B4 quick 0 '' --sweep set:mtu=1000,1500 -J
	is MTUs "$(query '[.runs[].directions[0].sender.facts.devices[0].mtu]')" '[1000,1500]'
	all_is_back || fail "the sweep left a change behind"
}

# What the kernel flushes is back as soon as it can be, and not only at the end.
takes_the_link_down_and_up()
{
	local set='{"type":"configure","action":"set","device":"a0","name":"link","value"'

	configure "$A" <<<$'route add 198.51.100.0/24 via 192.0.2.2\nroute add 2001:db8:7::/64 via 2001:db8::2'
	remember
	mkfifo "$TMP/requests"
	inside "$A" "$SOCKGEN" agent <"$TMP/requests" >"$TMP/agent.out" &
	exec 3>"$TMP/requests"
	printf '%s\n' '{"type":"hello","protocol":1}' "$set:\"down\"}" >&3
	eventually grep -q '"done"' "$TMP/agent.out"
	contains a0 "$(ip -n "$A" link show a0)" 'state DOWN'
	printf '%s\n' "$set:\"up\"}" '{"type":"configure","action":"await","device":"a0"}' >&3
	eventually grep -q '"up":true' "$TMP/agent.out"
	eventually all_is_back
	printf '%s\n' "${set/link/mtu}:\"1000\"}" "${set/link/mtu}:\"1500\"}" >&3
	eventually grep -q '"value": *1500' "$TMP/agent.out"
	contains addresses "$(ip -n "$A" address show a0)" 2001:db8::1/64
	echo "$set:\"down\"}" >&3
	eventually eval "ip -n $A link show a0 | grep -q 'state DOWN'"
	exec 3>&-
	wait $!
	eventually all_is_back
	quick 1 'a0 has no link after the change' --set link=down
	eventually all_is_back
}

leaves_another_program_alone()
{
	spawn xdp "$A" "$HERE/xdp_pass" a0
	eventually eval "ip -n $A link show a0 | grep -q ' xdp '"
	remember
	quick 4 'a0 has another XDP program' --set xdp=off
	quick 4 'a0 has another XDP program' --set xdp=on
	quick 0 '' -J --set tso=off
	contains program "$(recorded sender .xdp_program)" somebody_else
	all_is_back || fail "the program was touched"
}

one_run_at_a_time()
{
	remember
	running --set tso=off
	quick 1 'another sockgen is changing a0' --set gso=off
	stop_twice
}

over_ssh()
{
	start_sshd
	remember
	TARGET=ssh:b running --peer-program "$SOCKGEN" --peer-set rx=off
	shows "$B" -k b0 'rx-checksumming: off'
	kill -KILL -- -"$PID"
	wait "$PID"
	eventually all_is_back
}

ports_are_back()
{
	[[ $(ethtool -g testnic0; ethtool -g testnic1; cat /sys/class/net/testnic[01]/mtu \
		/sys/class/net/testnic0/queues/*/byte_queue_limits/limit_max) == "$BEFORE" ]]
} 2>/dev/null

with_loop()
{
	[[ $(nic_ports testnic) ]] || skip "there is no testnic; see NICS"
	BEFORE=$(ethtool -g testnic0; ethtool -g testnic1; cat /sys/class/net/testnic[01]/mtu \
		/sys/class/net/testnic0/queues/*/byte_queue_limits/limit_max)
	set -- --loop testnic0,testnic1 --set ring-tx=64 --set bql-limit-max=3000 --set mtu=9000 \
		--peer-set ring-rx=32 --peer-set mtu=9000
	exits 0 '' "$SOCKGEN" run "$@" -n 100k -J
	is sender "$(recorded sender '[.rings.tx, .bql.limit_max, .mtu]')" '[64,3000,9000]'
	is receiver "$(recorded receiver '[.rings.rx, .mtu]')" '[32,9000]'
	ports_are_back || fail "the ports are not as they were"
	"$SOCKGEN" run "$@" -t 60 -i 0.1 -b 1M >"$TMP/loop.out" &
	eventually has_printed loop
	kill -KILL $!
	wait $!
	eventually ports_are_back
}

with_other_commands()
{
	remember
	exits 0 '' inside "$A" "$SOCKGEN" compare "netns:$B" -n 20k --repeat 1 --set mtu=1400 -J
	is MTUs "$(query '[.runs[].directions[0].sender.facts.devices[0].mtu]')" '[1400,1400,1400]'
	exits 0 '' inside "$A" "$SOCKGEN" run "netns:$B" -u --lossless -b 1M -t 0.2 \
		--sweep peer-set:gro=off,on -J
	is judgement "$(query '.differences[] | [.a, .b, (.changes[] | select(.what == "rx-gro").b)]')" \
		'["peer-set:gro=off","peer-set:gro=on",["on"]]'
	exits 2 'matrix changes no device' "$SOCKGEN" matrix "netns:$A" "netns:$B" --sweep set:tso=on,off
	exits 1 'loopback device' inside "$A" "$SOCKGEN" run "netns:$A" --to $A4 --set mtu=1400
	all_is_back || fail "a change was left behind"
}

under_a_tunnel()
{
	local end

	for end in "$A 1 $B4" "$B 2 $A4"; do
		read -r namespace number remote <<<"$end"
		ip -n "$namespace" link add vx type vxlan id 7 remote "$remote" dstport 4789 ||
			skip "the kernel has no VXLAN"
		configure "$namespace" <<<$'link set vx mtu 1450 up\n'"address add 198.51.100.$number/24 dev vx"
	done
	quick 0 '' --to 198.51.100.2 --set a0/gso=off -J
	is devices "$(query '[.runs[0].directions[0].sender.facts.devices[] |
		[.name, .upper, .lowest, .encapsulation_bytes]]')" '[["a0","vx",true,null],["vx",null,false,50]]'
	is GSO "$(recorded sender '.offloads | index("tx-generic-segmentation")')" null
}

sets_the_qdisc()
{
	use_nic testnic
	remember
	quick 0 '' -J --sweep set:qdisc=FQ-codel,default,pfifo --set bql-limit-max=3000
	is qdiscs "$(query '[.runs[] | .sweep[], .directions[0].sender.facts.devices[0].qdiscs[0].kind]')" \
		'["fq_codel","fq_codel","default","mq","pfifo","pfifo"]'
	all_is_back || fail "the qdisc was not put back"

	running --set qdisc=fq
	contains qdisc "$(tc -n "$A" qdisc show dev a0 root)" 'qdisc fq '
	kill -KILL "$PID"
	eventually all_is_back

	netem delay 1ms
	remember
	quick 4 'a0 has a qdisc that is not the default' --set qdisc=fq
	all_is_back || fail "the user's qdisc was changed"
}

run_cases on_e1000e records_e1000e records_the_rss_table on_virtio_net sweeps_through_a_small_mtu \
	takes_the_link_down_and_up leaves_another_program_alone one_run_at_a_time over_ssh with_loop \
	with_other_commands under_a_tunnel sets_the_qdisc
