#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The world changes under flows of each protocol, in each state, all at once.
# Every flow must carry on or end, say why, keep its counts, and let go of its
# namespace.  The flows are in A, and their peers are processes in B.
#
# suite: all

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

IDLE=3
! is_slow || IDLE=12
declare -A BEFORE
FLOWS=() PEERS_AT_WORK=() DEVICES=(a0)
read -ra MORE <<<"$MORE_PROTOCOLS"
WORKLOADS=()
[[ ! $MORE_PROTOCOLS ]] || WORKLOADS=(tcp-{pipelining,reconnecting,accepting})
MORE_AT_WORK=("${MORE[@]/%/-sending}" "${MORE[@]/%/-sinking}" "${WORKLOADS[@]}")

# peer NAME ARGUMENT...   it prints a line once it listens
peer()
{
	spawn "$1" "$B" "$PEER" "${@:2}"
	PEERS_AT_WORK+=("$PID")
	eventually grep -qs ready "$TMP/$1.err"
}

# A link of its own, where next to nothing gets through
add_stalled_link()
{
	ip link add "a$1" netns "$A" type veth peer name "b$1" netns "$B"
	configure "$A" <<<"link set a$1 up"$'\n'"address add 10.0.$1.1/24 dev a$1"
	configure "$B" <<<"link set b$1 up"$'\n'"address add 10.0.$1.2/24 dev b$1"
	inside "$A" "$PEER" udp connect "10.0.$1.2" 9 send 16 1
	shape "$A" "a$1" tbf rate 1kbit burst 8k limit 1m
	DEVICES+=("a$1")
}

# prepare PROTOCOL NUMBER
prepare()
{
	local common=(protocol="$1" size=1400) port=$((5000 + 10 * $2))

	add_stalled_link "$2"
	peer "$1-1" "$1" listen $B4 $((port + 1)) receive
	peer "$1-2" "$1" listen $B4 $((port + 2)) trickle
	peer "$1-3" "$1" listen $B4 $((port + 3)) receive
	peer "$1-4" "$1" listen "10.0.$2.2" $((port + 4)) receive
	flow "$1-idle" "$A" "${common[@]}" role=sink listen=$A4:$((port + 5))
	flow "$1-listening" "$A" "${common[@]}" role=sink listen=$A4:$port
	flow "$1-connecting" "$A" "${common[@]}" role=sink connect=$B4:9 idle_timeout=never
	flow "$1-sending" "$A" "${common[@]}" connect=$B4:$((port + 1)) duration=forever rate=20pps \
		idle_timeout=$IDLE
	flow "$1-sinking" "$A" protocol="$1" role=sink connect=$B4:$((port + 2)) idle_timeout=$IDLE
	flow "$1-done" "$A" "${common[@]}" connect=$B4:$((port + 3)) count=3
	flow "$1-draining" "$A" "${common[@]}" connect="10.0.$2.2:$((port + 4))" count=40 sndbuf=1M \
		idle_timeout=never
	FLOWS+=("$1"-{idle,listening,connecting,sending,sinking,"done",draining})
}

# Two requesters that talk to echo servers, and a replier whose client is a shell.  The
# peers' messages fit the MTU of mtu_changed, since veth drops larger ones without a word.
prepare_workloads()
{
	local common=(size=1000 idle_timeout="$IDLE") asking=(role=request duration=forever rate=5pps)

	spawn echo "$B" socat TCP-LISTEN:5101 PIPE
	PEERS_AT_WORK+=("$PID")
	spawn echoes "$B" socat TCP-LISTEN:5102,fork PIPE
	PEERS_AT_WORK+=("$PID")
	eventually listening "$B" tcp 5101
	eventually listening "$B" tcp 5102
	spawn client "$B" bash -c "trap '' PIPE; while sleep 0.3; do
		{ printf %1000s >&3 && read -rN 1000 -u 3; } 3<>/dev/tcp/$A4/5103; done 2>/dev/null"
	PEERS_AT_WORK+=("$PID")
	flow tcp-pipelining "$A" "${common[@]}" "${asking[@]}" connect=$B4:5101 depth=8
	flow tcp-reconnecting "$A" "${common[@]}" "${asking[@]}" connect=$B4:5102 reconnect=3
	flow tcp-accepting "$A" "${common[@]}" role=reply listen=$A4:5103 reconnect=1 streams=2
	FLOWS+=("${WORKLOADS[@]}")
}

# One process owns them all, as the tool would.
own()
{
	# shellcheck disable=SC2016 # for the inner shell
	spawn owner "$A" "$PEER" give pair bash -c \
		'for flow; do echo 8 >"$flow/owner_fd"; done; echo ready; exec sleep 1000 8>&-' bash \
		"${FLOWS[@]/#/$ROOT/test$$-}"
	OWNER=$PID
	eventually grep -qs ready "$TMP/owner.out"
}

bring_about_every_state()
{
	local name number=3

	rules "$B" 'th dport 9 drop'
	prepare tcp 1
	prepare udp 2
	! (need_dccp) || prepare dccp 3
	for name in "${MORE[@]}"; do
		need "$name"
		prepare "$name" $((++number))
	done
	[[ ! $MORE_PROTOCOLS ]] || prepare_workloads
	own
	for name in "${FLOWS[@]}"; do
		[[ $name == *-idle ]] || put "$name" control=start
	done
	for name in "${FLOWS[@]}"; do
		case $name in
		*-sending | *-sinking | *-pipelining | *-reconnecting | *-accepting)
			eventually has_reached "$name" bytes 3000
			;;
		*) eventually is_in "$name" "${name#*-}" ;;
		esac
		sample "$name"
		BEFORE[$name]=${S[$name.bytes]-0}
	done
}

# each_device COMMAND   with % for the device
each_device()
{
	local device

	for device in "${DEVICES[@]}"; do
		echo "${1//%/$device}"
	done | configure "$A"
}

carry_on()
{
	local name

	for name; do
		[[ ${BEFORE[$name]} ]] || continue
		sample "$name"
		eventually has_reached "$name" bytes $((${S[$name.bytes]} + 3000))
		expect "$name" state=running
	done
}

come_to_an_end()
{
	local name

	for name; do
		[[ ! ${BEFORE[$name]} ]] || eventually is_in "$name" 'done|failed'
	done
}

# A UDP sender has no peer to miss, so it may go on.
those_with_peers_end()
{
	come_to_an_end {tcp,dccp}-sending {tcp,udp,dccp}-sinking "${MORE_AT_WORK[@]}"
	fails tcp-sending "$B4:5011 (tcp)"
}

link_down()
{
	each_device 'link set % down'
	those_with_peers_end
}

device_deleted()
{
	each_device 'link delete %'
	those_with_peers_end
	fails udp-sending "$B4:5021 (udp)"
}

address_removed()
{
	each_device 'address flush dev %'
	those_with_peers_end
	fails udp-sending "$B4:5021 (udp)"
}

# Datagrams of the old size are fragmented, but DCCP's cannot be.
mtu_changed()
{
	each_device 'link set % mtu 1280'
	carry_on {tcp,udp}-sending {tcp,udp,dccp}-sinking "${MORE_AT_WORK[@]}"
}

# The flows that have sockets hold it until they end.
namespace_deleted()
{
	ip netns delete "$A"
	carry_on {tcp,udp,dccp}-{sending,sinking} "${MORE_AT_WORK[@]}"
}

cpu_offline()
{
	local online=/sys/devices/system/cpu/cpu1/online

	need_disruption
	[[ -e $online ]] || skip "no CPU can be taken offline"
	# shellcheck disable=SC2064 # the variable is local
	trap "end_jobs; echo 1 >$online" EXIT
	echo 0 >$online || fail "the CPU stays online"
	carry_on {tcp,udp,dccp}-{sending,sinking} "${MORE_AT_WORK[@]}"
	refused tcp-idle cpus=1 'No such device or address' online
}

# A closed MPTCP socket goes on acknowledging data until a timeout, which 6.1 fixes at a minute.
peer_killed()
{
	inside "$B" sh -c 'echo 1 >/proc/sys/net/mptcp/close_timeout' 2>/dev/null ||
		BEFORE[mptcp-sending]=
	kill -KILL "${PEERS_AT_WORK[@]}" 2>/dev/null
	those_with_peers_end
}

# Its kernel goes on taking data, for as long as there is room.
peer_frozen()
{
	kill -STOP "${PEERS_AT_WORK[@]}" 2>/dev/null
	come_to_an_end {tcp,udp,dccp}-sinking "${MORE[@]/%/-sinking}" "${WORKLOADS[@]}"
	fails tcp-sinking 'no progress within idle_timeout'
	carry_on udp-sending
}

tool_killed()
{
	local name

	kill -KILL "$OWNER"
	for name in "${FLOWS[@]}"; do
		[[ $name != *-idle && $name != *-done ]] || continue
		finish "$name"
		expect "$name" end_reason=owner_closed
	done
}

# As far as a suspend goes before it turns to the devices
freezer()
{
	local delay=/sys/module/suspend/parameters/pm_test_delay

	need_disruption
	[[ -e /sys/power/pm_test ]] || skip "this kernel cannot test the freezer"
	trap 'end_jobs; echo none >/sys/power/pm_test' EXIT
	echo 1 >$delay
	echo freezer >/sys/power/pm_test
	echo freeze >/sys/power/state || fail "the machine did not freeze"
	carry_on {tcp,udp,dccp}-{sending,sinking} "${MORE_AT_WORK[@]}"
}

accounts_for_itself()
{
	sample "$1"
	get "$1" error
	case ${S[$1.state]} in
	idle) [[ $1 == *-idle ]] || fail "$1 is idle" ;;
	done) [[ ${S[$1.end_reason]} != error && ! $VALUE ]] || fail "$1 is done, but: $VALUE" ;;
	failed) contains "$1 error" "$VALUE" "(${1%-*}): " ;;
	*) fail "$1 is ${S[$1.state]} after a stop" ;;
	esac
	[[ $1 == *-idle ]] || expect "$1" bytes="${BEFORE[$1]}.."
	[[ $1 != *-done ]] || expect "$1" state=done bytes=4200 end_reason=count
}

# It takes the other end of a spare veth pair with it.
namespace_is_gone()
{
	! ip -n "$B" link show spare >/dev/null 2>&1
}

survive()
{
	local name

	ip link add spare netns "$A" type veth peer name spare netns "$B"
	bring_about_every_state
	"$1"
	for name in "${FLOWS[@]}"; do
		promptly 1000 put "$name" control=stop
		accounts_for_itself "$name"
	done
	# A closed socket holds its namespace while it waits for a frozen peer's
	# answer, or has a packet in a qdisc.
	kill -KILL "$OWNER" "${PEERS_AT_WORK[@]}" 2>/dev/null
	printf 'link delete b%s\n' {1..5} | ip -n "$B" -force -batch - 2>/dev/null
	ip netns delete "$A" 2>/dev/null
	eventually namespace_is_gone
	nothing_is_reserved_after_removal
}

run_cases "survive "{link_down,device_deleted,address_removed,mtu_changed,namespace_deleted} \
	"survive "{cpu_offline,peer_killed,peer_frozen,tool_killed,freezer}
