#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each cause that a guest can have is made to happen, and must be named.
#
# suite: ci
# tests: the tool
# nics: e1000e virtio_net

# shellcheck source=lib_bottleneck.sh
. "$(dirname "$0")/lib_bottleneck.sh"

a_requested_rate()
{
	# By default TCP makes 100 calls a second at any rate, which can be all that it does.
	! is_slow || set -- -l 1400 "$@"
	try -t 1.5 -b $((900 / SLOWER))k "$@"
	limited_by requested-rate "$((900 / SLOWER)) kbit/s was asked for"
}

# a_shaper KIND RUN-ARGUMENT...
a_shaper()
{
	case $1 in
	tbf) shape "$A" a0 tbf rate 2mbit burst 8k latency 50ms ;;
	netem) netem rate 2mbit limit 20 ;;
	fq) shape "$A" a0 fq maxrate 2mbit ;;
	htb)
		shape "$A" a0 handle 1: htb default 7
		tc -n "$A" class add dev a0 parent 1: classid 1:7 htb rate 2mbit burst 8k
		;;
	esac
	try -t 1 "${@:2}"
	limited_by shaper "$1 * on a0 at the sender allows 2.00 Mbit/s"
}

a_shaper_that_is_not_reached()
{
	shape "$A" a0 tbf rate 1gbit burst 1m latency 50ms
	shape "$B" b0 netem delay 40ms
	try -t 1.5 --rcvbuf 16k
	limited_by receive-window
}

a_small_window()
{
	netem delay 40ms
	try -t 1.5 --rcvbuf 16k "$@"
	limited_by receive-window
}

# TCP looks at the buffer only before it begins a packet, and can top up a GSO packet
# for as long as it sends from the other end.
a_small_send_buffer()
{
	configure "$A" <<<'link set a0 gso_max_segs 1'
	netem delay $((80 * SLOWER))ms
	try -t $((1500 * SLOWER))ms --sndbuf 16k --rcvbuf 2M
	limited_by send-buffer '32.0 KiB'
}

# loss RUN-ARGUMENT...
loss()
{
	[[ $* != *dccp* ]] || need dccp
	offloads "$A" a0 tso off gso off
	netem delay 10ms
	rules "$B" 'meta length > 1000 numgen inc mod 16 15 drop'
	# The firewall stands in for a lossy path, so it must not be seen.
	try -t 1.5 --drop-reasons off "$@"
	limited_by loss
}

# hog CPU   leaves others about a hundredth of it, or a twentieth where one batch can take a second
hog()
{
	local niceness=-20

	(($(nproc) > 1)) || skip "this takes two CPUs"
	! is_slow || niceness=-13
	taskset -c "$1" sh -c 'while :; do :; done' &
	renice -n $niceness -p $! >/dev/null
}

# Packets that waited for the starved CPU's ksoftirqd would fill TCP's window instead.
a_starved_sender()
{
	hog 1
	set_in_sysfs "$A" a0/queues/rx-0/rps_cpus 1 || skip "this kernel has no RPS"
	receive_on_one_cpu
	try -t 1.5 --cpus 1 --peer-cpus 0 "$@"
	limited_by sender-cpu 'CPU 1 was'
}

a_starved_receiver()
{
	hog 1
	try -t 2 --cpus 0 --peer-cpus 1 --verify --rcvbuf 256k "$@"
	limited_by receiver-cpu 'CPU 1 was'
}

# Nothing is in the way, and small packets cost the sender far more than the receiver.
a_busy_sender()
{
	try -t 1 -u -l 64 --cpus 0 --peer-cpus $(($(nproc) - 1))
	limited_by sender-cpu 'CPU 0 was'
}

# The other CPU is saturated too, but none of the sender's work is there.
a_cpu_quota()
{
	(($(nproc) > 1)) || skip "this takes two CPUs"
	make_cgroup '40000 100000'
	spin 0
	(
		echo $BASHPID >"$CGROUP/cgroup.procs"
		try -t 1 -u -l 64 --cpus 1 --peer-cpus 0 --peer-engine kernel --rcvbuf 4M
	) || exit
	if [[ $ENGINE == kernel ]]; then
		limited_by sender-cpu 'CPU 1 was'
	else
		limited_by cpu-quota "the sender's cgroup allows 40% of a CPU*$CGROUP"
	fi
}

# different_mtus DRIVER SENDER'S RECEIVER'S
different_mtus()
{
	[[ $1 == veth ]] || use_nic "$1"
	configure "$A" <<<"link set a0 mtu $2"
	configure "$B" <<<"link set b0 mtu $3"
	# A NIC is reset for a new MTU.
	eventually b_answers
	whatever_the_status client "$TARGET" -J -i 0 -u -b 10M -t 0.3
	configure "$A" <<<'link set a0 mtu 1500'
	limited_by mtu "a0 at the sender has MTU $2 and b0 at the receiver has MTU $3"
	is "bytes received" "$(direction .receiver.bytes)" 0
}

# has_counted NAMESPACE DEVICE COLUMN LEAST
has_counted()
{
	(($(counted "${@:1:3}") >= $4))
}

# a_link_flap CHANGES   with 1, it stays down
a_link_flap()
{
	spawn command "$A" "$SOCKGEN" run "$TARGET" --engine "$ENGINE" --peer-engine "$ENGINE" \
		-J -i 0 -u -b 1M -t 0
	eventually has_counted "$B" b0 3 20
	configure "$B" <<<'link set b0 down'
	eventually has_counted "$A" a0 13 20
	(($1 == 1)) || configure "$B" <<<'link set b0 up'
	kill -INT "$PID"
	wait "$PID"
	limited_by link-errors "the link flapped: a0 at the sender had $1 carrier change"
}

# The first run reads the disk, and the second has the page cache.
a_slow_file()
{
	slow_disk
	try --file /dev/nullb0 -n 500k
	limited_by source-file 'for the file'
	shape "$A" a0 tbf rate $((4000 / SLOWER))kbit burst 8k latency $((50 * SLOWER))ms
	try --file /dev/nullb0 -n 500k
	limited_by shaper
}

# a_wire MEGABITS   the kernel's own shaper, with Ethernet's 24 further bytes a frame
a_wire()
{
	use_nic virtio_net
	inside "$A" ethtool -s a0 speed "$1" duplex full
	inside "$A" ip link set a0 gso_max_segs 1
	shape "$A" a0 stab overhead 24 tbf rate "$1mbit" burst $((3277 * $1)) limit 640k
}

# the_line_rate CEILING RUN-ARGUMENT...
# netem times each packet from the one before, so unlike tbf it makes up for an emulator's stalls.
the_line_rate()
{
	use_nic virtio_net
	inside "$A" ethtool -s a0 speed 1 duplex full
	inside "$A" ip link set a0 gso_max_segs 1
	netem rate 1mbit 24
	try "${@:2}"
	first ceiling_bits_per_second
	is ceiling "${VALUE%.*}" "$1"
	first ceiling_percent
	note "$VALUE% of the ceiling"
	on_slow_machine "it cannot keep the link full" within "percent of it" "${VALUE%.*}" 98 100
	limited_by line-rate 'a0 at the sender can carry'
	is "interrupts, by CPU" "$(direction '.receiver.facts.devices[0] |
		.interrupts > 0 and .interrupts == (.interrupts_by_cpu | add)')" true
}

repeats_are_set_against_the_ceiling()
{
	a_wire 10
	exits 0 '' client "$TARGET" -l 8192 -n 500k --repeat 3 -i 0
	is headlines "$(grep -c '% of the ceiling, limit: ' "$TMP/command.out")" 3
	grep -qE '^  share of the ceiling +[0-9.]+%  \([0-9.]+% to [0-9.]+%\)' "$TMP/command.out" ||
		fail "$(<"$TMP/command.out")"
	printed '9.41 Mbit/s (1149 KiB/s)' 'a0: virtio_net' '  limit: '
}

# All of it fits the send buffer, which must not count as sent.
a_short_run_stays_below_the_ceiling()
{
	a_wire 10
	shape "$A" a0 stab overhead 24 tbf rate 10mbit burst 3k latency 2s
	try -n 600k --sndbuf 2M
	is "the sender is below" "$(direction '.sender.bits_per_second <= 1.01 * .ceiling_bits_per_second')" true
}

half_duplex_with_a_dumb_peer()
{
	a_wire 10
	inside "$A" ethtool -s a0 speed 100 duplex half
	tc -n "$A" qdisc del dev a0 root
	spawn socat "$B" socat -u TCP-LISTEN:9 /dev/null
	eventually listening "$B" tcp 9
	# As the other end of a mismatch would, unseen by the sender's counters
	offloads "$B" b0 gro off
	rules "$B" 'meta length > 1000 numgen inc mod 4 3 drop'
	exits 0 '' inside "$A" "$SOCKGEN" send $B4:9 -t 1 --cork -l 8192 -i 0 --sndbuf 16k
	printed 'a0: virtio_net' '100 Mbit/s, half duplex' ' collisions' 'busy (in softirq): CPU' \
		'(11493 KiB/s)' 'limit: half-duplex: a0 at the sender'

	exits 0 '' inside "$A" "$SOCKGEN" send $B4:9 -u -l 8192 -t 1 -b 1M -i 0
	printed '(11699 KiB/s)' 'was sent' 'limit: requested-rate'
}

# One end does not guess at what only the other could tell.
a_sink_alone()
{
	spawn command "$B" "$SOCKGEN" sink -u -J
	eventually listening "$B" udp 5001
	start tx "$A" protocol=udp connect=$B4:5001 rate=1M duration=1
	ended "$PID" 0
	limited_by unknown "the sender's facts are not known"
	is device "$(direction '.receiver.facts.devices[0].name')" b0
}

run_cases a_requested_rate "a_requested_rate -u" "a_shaper tbf" "a_shaper tbf -u -b 20M" \
	"a_shaper netem -u" "a_shaper htb" "a_shaper fq" a_shaper_that_is_not_reached a_small_window \
	"on user a_small_window -P 3" a_small_send_buffer loss "loss -u -b 2M" "loss --protocol dccp" \
	a_starved_sender "a_starved_sender -u" a_starved_receiver "a_starved_receiver -u" a_busy_sender \
	"on user a_starved_sender -u" "on "{kernel,user}" a_cpu_quota" \
	"on "{kernel,user}" different_mtus "{"veth 1500 1400","e1000e 9000 1500"} \
	"a_link_flap 1" "on user a_link_flap 2" \
	a_slow_file "the_line_rate 941482 -n 400k" "the_line_rate 958352 -u -l 8192 -b 1250k -t 2.5" \
	repeats_are_set_against_the_ceiling a_short_run_stays_below_the_ceiling \
	half_duplex_with_a_dumb_peer a_sink_alone
