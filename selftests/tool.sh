#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The sockgen command: send, sink, show, wait and stop, on both engines.
#
# tests: the tool

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

# sink PROTOCOL ARGUMENT...   in B; sets SINK
sink()
{
	need "$1"
	spawn sink "$B" "$SOCKGEN" sink --protocol "$@"
	SINK=$PID
	eventually listening "$B" "$1" 5001
}

send()
{
	inside "$A" "$SOCKGEN" send "$@"
}

# end_to_end PROTOCOL SENDING-ENGINE SINKING-ENGINE
end_to_end()
{
	rules "$B" "$DATA numgen inc mod 100 99 counter name dropped drop"
	sink "$1" --engine "$3" -P 2 --verify -J -i 0.1
	exits 0 '' send $B4:5001 --protocol "$1" --engine "$2" -P 2 -k 1000 -l 1000 -b 8M -i 0.1 -J
	ended "$SINK" 0
	load_json tx "$TMP/command.out"
	load_json rx "$TMP/sink.out"
	counter "$B" dropped

	expect tx version=1 error=null settings.rate=16000000 sender.engine="$2" sender.bytes=1000000 \
		sender.device=a0 sender.driver=veth sender.kernel="$(uname -r)" \
		sender.bits_per_second=1..16100000 sender.worker_cpu_ns=1.. sender.host_cpu_ns=0.. \
		streams.1.sender.bytes=500000 streams.1.sender.peer=$B4:5001
	expect rx receiver.engine="$3" receiver.bytes=$((1000000 - 1000 * PACKETS)) receiver.corrupt=0 \
		receiver.streams=2 receiver.device=b0
	[[ $1 == tcp ]] || expect rx receiver.lost="$PACKETS"
	[[ $2 != plain ]] || expect tx sender.copied_bytes=1000000 sender.copy_reason=engine
	is "the sender's intervals" "$(sum_of tx intervals sender.bytes)" 1000000
	is "the sink's intervals" "$(sum_of rx intervals receiver.bytes)" "${S[rx.receiver.bytes]}"
	is "the sink's streams" "$(sum_of rx streams receiver.bytes)" "${S[rx.receiver.bytes]}"
	no_tool_flows || fail "a flow is left"
}

# the_sink_connects PROTOCOL ENGINE
the_sink_connects()
{
	spawn send "$B" "$SOCKGEN" send --listen :5001 --protocol "$1" --engine "$2" -k 100 -l 1000 -P 2
	eventually listening "$B" "$1" 5001
	exits 0 '' inside "$A" "$SOCKGEN" sink --connect "$B6:5001" --protocol "$1" --engine "$2" -P 2
	ended "$PID" 0
	contains output "$(<"$TMP/command.out")" 'received 100000 bytes'
}

text_output()
{
	sink udp --engine "$1" --gro
	exits 0 '' send -u $B4 --engine "$1" -t 1 -i 0.25 -b 2M --gso 4
	ended "$SINK" 0
	within "interval lines" "$(grep -cE '^ +[0-9.]+-[0-9.]+ s .*bit/s' "$TMP/command.out")" 2 5
	[[ $(<"$TMP/command.out") =~ offered\ ([0-9]+)\ bytes.*GSO\ of\ 4.*$1\ engine ]] ||
		fail "the summary: $(<"$TMP/command.out")"
	contains "the sink's summary" "$(<"$TMP/sink.out")" "received ${BASH_REMATCH[1]} bytes"
	contains "the sink's summary" "$(<"$TMP/sink.out")" "0 lost (0%)"
}

the_clock_waits_for_acknowledgments()
{
	netem rate 10mbit delay 20ms
	start rx "$B" role=sink listen=:5001
	exits 0 '' send $B4 --engine "$1" -n 1M -w 4M -J
	load_json tx "$TMP/command.out"
	expect tx sender.acked_bytes=1048576 sender.bits_per_second=1..10000000
	finish rx
}

interrupted()
{
	start rx "$B" role=sink listen=:5001
	spawn send "$A" "$SOCKGEN" send $B4 --engine "$1" -t 100 -b 10M -J
	eventually has_reached rx bytes 50000
	kill -TERM "$PID"
	ended "$PID" 1
	finish rx
	load_json tx "$TMP/send.out"
	expect tx error='stopped before the end' sender.acked_bytes="${S[rx.bytes]}"
	no_tool_flows || fail "a flow is left"
}

killed()
{
	netem rate 1mbit
	start rx "$B" role=sink listen=:5001
	spawn send "$A" "$SOCKGEN" send $B4 --engine "$1" -t 100 -w 1M
	eventually has_reached rx bytes 5000
	kill -KILL "$PID"
	promptly 1500 eventually no_tool_flows
	# The 2 MiB in its socket would take another 16 seconds.
	is "sockets left" "$(ss -N "$A" -Htn)" ""
}

killed_with_its_reaper()
{
	local reaper

	sink tcp --engine kernel
	eventually compgen -G "$ROOT/tool.$SINK.*" >/dev/null
	reaper=$(grep -ls "^PPid:.$SINK\$" /proc/[0-9]*/status)
	kill -KILL "${reaper//[!0-9]/}" "$SINK"
	eventually grep -qs 'done\|idle' "$ROOT/tool.$SINK".*/state
	flow mine "$A"
	sink tcp --engine kernel
	exits 0 '' send $B4 --engine kernel -n 1
	ended "$SINK" 0
	no_tool_flows || fail "the dead tool's flow was not swept up"
	is_in mine idle || fail "another's flow was swept up"
}

the_peer_goes_away()
{
	start rx "$B" role=sink listen=:5001 bytes=1M
	exits 1 "sending to $B4:5001 (tcp)" send $B4 --engine "$1" -J
	load_json tx "$TMP/command.out"
	contains error "${S[tx.error]}" "$B4:5001"
	expect tx sender.bytes=1048576..
}

# A lock on the module's folder holds the tool up for a second after it has connected.
the_peer_resets_before_the_start()
{
	command -v flock >/dev/null || skip "flock is missing"
	exec 3<"$ROOT"
	flock 3
	spawn socat "$B" socat -u -T 0.2 TCP-LISTEN:5001,linger=0 /dev/null
	eventually listening "$B" tcp 5001
	exits 1 '' send $B4 --engine kernel
	# A stall can put the reset after the start.
	grep -qE 'closed before the test began|by peer' "$TMP/command.err" || fail "wrong message"
	note "$(<"$TMP/command.err")"
}

corruption_fails_the_run()
{
	sink tcp --engine "$1" --verify
	exits 0 '' send $B4 -n 100 --payload zero
	ended "$SINK" 1
	contains message "$(<"$TMP/sink.err")" '100 bytes'
}

nobody_there()
{
	exits 1 "cannot connect to $B4:5001 (tcp): connection refused" send $B4 -J
	load_json tx "$TMP/command.out"
	contains error "${S[tx.error]}" refused
}

each_address_of_a_name_is_tried()
{
	[[ $(grep -cw localhost /etc/hosts) -gt 1 ]] || skip "localhost has only one address here"
	start rx "$A" role=sink listen=127.0.0.1:5001
	exits 1 '[::1]:5001' send localhost -6
	exits 0 '' send localhost -n 10
	contains output "$(<"$TMP/command.out")" 127.0.0.1:5001
}

mistakes()
{
	exits 2 'not a command' "$SOCKGEN" snd
	exits 2 'needs an address' send
	exits 2 '--siz3 is not an option' send $B4 --siz3 1
	exits 2 '-t needs a value' send $B4 -t
	exits 2 "'1Mx' is not a rate" send $B4 -b 1Mx
	exits 2 'above 65535' send $B4:70000
	exits 2 'not a numeric address' send 192.0.2.300
	exits 2 65507 send $B4 -u -l 65508
	exits 2 'scope' send fe80::2
	exits 2 'auto, kernel, user' send $B4 --engine fast
	exits 2 'size' send $B4 -l $'\xff"' -J
	load_json tx "$TMP/command.out"
	contains error "${S[tx.error]}" '"'
	exits 0 '' "$SOCKGEN" send --help
	contains help "$(<"$TMP/command.out")" --idle-timeout
}

without_root()
{
	local nobody=(nsenter --net="/run/netns/$A" setpriv --reuid=65534)

	"${nobody[@]}" "$SOCKGEN" --version >/dev/null 2>&1 || skip "only root can reach the tool"
	start rx "$B" role=sink listen=:5001
	exits 4 sudo "${nobody[@]}" "$SOCKGEN" send $B4 --engine kernel
	exits 0 'using the user engine' "${nobody[@]}" "$SOCKGEN" send $B4 -n 1000
	finish rx
	expect rx bytes=1000
	exits 0 '' "${nobody[@]}" "$SOCKGEN" show
}

without_configfs_or_the_module()
{
	local hidden=(unshare --mount sh -c)

	exits 4 'mount -t configfs' "${hidden[@]}" \
		"umount /sys/kernel/config; mount -t tmpfs none /proc; $SOCKGEN sink --engine kernel"
	exits 4 'modprobe sockgen' "${hidden[@]}" "mount -t tmpfs none /sys/module; $SOCKGEN show"
}

under_ip_netns_exec()
{
	start rx "$B" role=sink listen=:5001
	exits 0 '' ip netns exec "$A" "$SOCKGEN" send $B4 --engine kernel -n 1000
	finish rx
	expect rx bytes=1000
}

show_wait_and_stop()
{
	start rx "$B" role=sink listen=:5001
	start 'x"y z' "$A" connect=$B4:5001 duration=forever rate=1M
	eventually has_reached rx bytes 1
	exits 0 '' "$SOCKGEN" show
	grep -qE "^test$$-rx +tcp +sink +running" "$TMP/command.out" || fail "$(<"$TMP/command.out")"
	exits 1 'still running' "$SOCKGEN" wait "test$$-rx" --timeout 100ms
	exits 0 '' "$SOCKGEN" stop "test$$-x\"y z"
	exits 0 '' "$SOCKGEN" wait "$ROOT/test$$-rx/"
	sample rx
	exits 0 '' "$SOCKGEN" show -J "test$$-x\"y z"
	load_json shown "$TMP/command.out"
	expect shown flows.0.name="test$$-x\"y z" flows.0.settings.rate=1000000 \
		flows.0.stats.bytes="${S[rx.bytes]}" flows.0.streams.0.stats.end_reason=stopped
	exits 0 '' "$SOCKGEN" show "test$$-rx"
	grep -qE "^ +bytes +${S[rx.bytes]}\$" "$TMP/command.out" || fail "$(<"$TMP/command.out")"

	exits 1 'no flow named' "$SOCKGEN" wait nothing
	start bad "$A" connect=$B4:1
	exits 1 'connection refused' "$SOCKGEN" wait "test$$-bad"
}

cases=()
for protocol in tcp udp dccp; do
	cases+=("end_to_end $protocol kernel user" "end_to_end $protocol user plain"
		"end_to_end $protocol plain kernel")
done
for engine in kernel user; do
	cases+=("the_sink_connects tcp $engine" "the_sink_connects udp $engine" "text_output $engine"
		"the_clock_waits_for_acknowledgments $engine" "interrupted $engine" "killed $engine"
		"the_peer_goes_away $engine" "corruption_fails_the_run $engine")
done
run_cases "${cases[@]}" killed_with_its_reaper nobody_there each_address_of_a_name_is_tried \
	the_peer_resets_before_the_start mistakes without_root without_configfs_or_the_module \
	under_ip_netns_exec show_wait_and_stop
