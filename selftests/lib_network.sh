#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The part of lib.sh that makes a case's network, and reads its counters.
#
# shellcheck disable=SC2034 # the tests use these variables

# inside NAMESPACE COMMAND...   unlike "ip netns exec", this keeps configfs in sight
inside()
{
	nsenter --net="/run/netns/$1" "${@:2}"
}

# spawn NAME NAMESPACE COMMAND...   in the background; sets PID and $TMP/NAME.{out,err}
spawn()
{
	nsenter --net="/run/netns/$2" "${@:3}" >"$TMP/$1.out" 2>"$TMP/$1.err" &
	PID=$!
}

# configure NAMESPACE   reads ip commands
configure()
{
	ip -n "$1" -batch - || fail "cannot configure $1"
}

# Neighbours are fixed, so that no test depends on resolving them.
network_up()
{
	ip -batch - <<-END || fail "cannot make the namespaces"
		netns add $A
		netns add $B
		link add a0 netns $A address 02:00:00:00:00:01 type veth \
			peer name b0 netns $B address 02:00:00:00:00:02
	END
	host_up "$A" a0 1 2
	host_up "$B" b0 2 1
}

# quietly_up DEVICE   prints the lines for configure that raise it with no link-local address
# In one command, "up" would come before addrgenmode, and IPv6 would solicit routers.
quietly_up()
{
	printf 'link set %s %s\n' "$1" 'addrgenmode none' "$1" up
}

# host_up NAMESPACE DEVICE OWN-NUMBER OTHER-NUMBER
host_up()
{
	configure "$1" <<-END
		link set lo up
		$(quietly_up "$2")
		address add 192.0.2.$3/24 dev $2
		address add 2001:db8::$3/64 dev $2 nodad
		neighbor add 192.0.2.$4 lladdr 02:00:00:00:00:0$4 dev $2
		neighbor add 2001:db8::$4 lladdr 02:00:00:00:00:0$4 dev $2
	END
}

# nic_ports DRIVER   prints the names of its two cabled cards
nic_ports()
{
	local card ports=()

	[[ " $NICS " == *" $1 "* ]] || return
	modprobe -qa "$1" virtio_pci
	if [[ $1 == testnic ]]; then
		[[ -d /sys/class/net/testnic0 ]] && echo testnic0 testnic1
		return
	fi
	for card in /sys/class/net/*; do
		[[ $(realpath "$card/device/driver" 2>/dev/null) != */"$1" ]] || ports+=("${card##*/}")
	done
	((${#ports[@]} == 2)) && echo "${ports[*]}"
}

b_answers()
{
	inside "$A" ping -c 1 -W 1 "$B4" >/dev/null
}

# use_nic DRIVER   its two cards take the veth pair's place
use_nic()
{
	local ports

	read -ra ports < <(nic_ports "$1")
	((${#ports[@]})) || skip "there are no cabled cards for $1; see NICS"
	echo "${ports[*]}" >"$TMP/.ports"
	configure "$A" <<<"link delete a0"
	ip -batch - <<-END || fail "cannot take the cards of $1"
		link set ${ports[0]} netns $A name a0 address 02:00:00:00:00:01
		link set ${ports[1]} netns $B name b0 address 02:00:00:00:00:02
	END
	host_up "$A" a0 1 2
	host_up "$B" b0 2 1
	# A carrier is not enough: QEMU's e1000 receives nothing in its first second.
	eventually b_answers
}

# plant BUG...   switches on bugs of testnic's first port, until the case ends
plant()
{
	local bug

	[[ -e $TMP/.planted ]] || cat /proc/sys/kernel/panic_on_warn >"$TMP/.planted"
	echo 0 >/proc/sys/kernel/panic_on_warn
	echo '<4>testnic: bugs on' >/dev/kmsg
	for bug; do
		echo 1 >"/sys/module/testnic/parameters/$bug" || fail "testnic has no bug named $bug"
	done
}

# Loading it again also undoes whatever a case has done to its ports.
unload_testnic()
{
	[[ $NICS == *testnic* && -d /sys/module/testnic ]] || return 0
	rmmod testnic
	[[ -e $TMP/.planted ]] || return 0
	echo '<4>testnic: bugs off' >/dev/kmsg
	cat "$TMP/.planted" >/proc/sys/kernel/panic_on_warn
	rm "$TMP/.planted"
}

# A deleted namespace would give them back too, but only later, and under our names.
return_cards()
{
	local first second

	[[ -e $TMP/.ports ]] || return 0
	read -r first second <"$TMP/.ports"
	rm "$TMP/.ports"
	configure "$A" <<<"link set a0 down"$'\n'"link set a0 netns $$ name $first"
	configure "$B" <<<"link set b0 down"$'\n'"link set b0 netns $$ name $second"
}

# faulty_wire FAULT   a0 --- m0, mangle, m1 --- b0
faulty_wire()
{
	configure "$A" <<-END
		link delete a0
		link add a0 address 02:00:00:00:00:01 gso_max_segs 1 type veth peer name m0
		link add m1 type veth peer name b0 netns $B address 02:00:00:00:00:02 gso_max_segs 1
		$(quietly_up m0)
		$(quietly_up m1)
	END
	host_up "$A" a0 1 2
	host_up "$B" b0 2 1
	spawn mangle "$A" "$HERE/mangle" m0 m1 "$1"
	eventually grep -qs ready "$TMP/mangle.out"
}

# shape NAMESPACE DEVICE QDISC...
shape()
{
	tc -n "$1" qdisc replace dev "$2" root "${@:3}" || fail "cannot set up ${*:3}"
}

# netem ARGUMENT...   on the way from A to B
netem()
{
	shape "$A" a0 netem "$@"
}

# offloads NAMESPACE DEVICE FEATURE on|off...
offloads()
{
	inside "$1" ethtool -K "${@:2}" >/dev/null 2>&1 || fail "cannot set offloads: ${*:2}"
}

# rules NAMESPACE RULE...   for what comes in; they may use the counters seen and dropped
rules()
{
	local lines

	printf -v lines '%s\n' "${@:2}"
	inside "$1" nft -f - <<-END || fail "cannot load the rules"
		table inet witness {
			counter seen {}
			counter dropped {}
			chain in {
				type filter hook input priority 0
				$lines
			}
		}
	END
}

# at_ingress NAMESPACE DEVICE RULE...   like rules, but before a driver-datapath sink
at_ingress()
{
	local lines

	printf -v lines '%s\n' "${@:3}"
	WITNESS=netdev
	inside "$1" nft -f - <<-END || fail "cannot load the rules"
		table netdev witness {
			counter seen {}
			counter dropped {}
			chain in {
				type filter hook ingress device $2 priority 0
				$lines
			}
		}
	END
}

# counter NAMESPACE NAME   sets PACKETS and OCTETS
counter()
{
	[[ $(inside "$1" nft list counter "${WITNESS:-inet}" witness "$2") =~ \
		packets\ ([0-9]+)\ bytes\ ([0-9]+) ]] || fail "cannot read the counter $2"
	PACKETS=${BASH_REMATCH[1]} OCTETS=${BASH_REMATCH[2]}
}

# device_count NAMESPACE DEVICE rx|tx packets|dropped|bytes   prints the device's own counter
device_count()
{
	ip -n "$1" -j -s link show "$2" | jq ".[0].stats64.$3.$4"
}

# set_in_sysfs NAMESPACE FILE VALUE   under /sys/class/net, which shows one namespace only
set_in_sysfs()
{
	ip netns exec "$1" sh -c "echo $3 >/sys/class/net/$2"
}

# snmp NAMESPACE GROUP NAME   prints one of the stack's own counters
snmp()
{
	# shellcheck disable=SC2016 # for awk
	inside "$1" awk -v group="$2:" -v name="$3" '$1 == group {
		if (column) print $column
		for (i = 2; i <= NF; i++) if ($i == name) column = i
	}' /proc/net/{snmp,netstat}
}

# listening NAMESPACE PROTOCOL PORT
listening()
{
	[[ $(ss -N "$1" -Hln "--$2" "sport = $3") ]]
}

# has_no_sockets NAMESPACE   but for those that have been closed
has_no_sockets()
{
	[[ $(inside "$1" head -n 1 /proc/net/sockstat) == 'sockets: used 0' ]]
}

# meminfo NAME   prints it in KiB
meminfo()
{
	sed -n "s/^$1: *\([0-9]*\).*/\1/p" /proc/meminfo
}

need_dccp()
{
	grep -q '^protocols.*dccp' "$ROOT/features" || skip "this kernel has no DCCP"
	[[ -d /sys/module/dccp_ipv6 ]] || modprobe -qa dccp_ipv4 dccp_ipv6 ||
		skip "DCCP cannot be loaded"
}

# At a veth pair's few microseconds of RTT, the kernel's CCID 3 divides down to 0
# and dumps its stack, whoever the sender is.
dccp_path()
{
	need_dccp
	netem delay 1ms
	receive_on_one_cpu
}

# veth receives on whichever CPU sends, so one that stands still lets the other's packets
# overtake.  The kernel's DCCP then discards data, and counts it nowhere: what has fallen
# out of its sequence window (dccp_check_seqno), and a first packet that loses the race
# with the handshake's Ack to make the connection's socket (dccp_check_req).
receive_on_one_cpu()
{
	(($(nproc) == 1)) || set_in_sysfs "$B" b0/queues/rx-0/rps_cpus 1 ||
		skip "without RPS, two CPUs reorder the packets"
}

# need PROTOCOL
need()
{
	case $1 in
	dccp) need_dccp ;;
	mptcp | sctp)
		grep -q "^protocols.* $1" "$ROOT/features" || skip "this kernel has no ${1^^}"
		[[ $1 != sctp || -e /proc/net/sctp ]] || modprobe -q sctp || skip "SCTP cannot be loaded"
		;;
	esac
}

is_byte_stream()
{
	[[ $1 == *tcp || $1 == sctp ]]
}

# slow_link NAMESPACE DEVICE RATE   with a queue that drops nothing
slow_link()
{
	shape "$1" "$2" tbf rate "$3" burst 8k limit 1m
}
