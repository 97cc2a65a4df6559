#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The facts of a result, observers, and the ledger of losses.
#
# suite: ci
# tests: the tool

# shellcheck source=lib_bottleneck.sh
. "$(dirname "$0")/lib_bottleneck.sh"

# beneath KIND   a0 and b0 lose their addresses to a device of that kind, called top
beneath()
{
	local side namespace device number

	for side in "$A a0 1" "$B b0 2"; do
		read -r namespace device number <<<"$side"
		{
			echo "address flush $device"
			case $1 in
			vlan) echo "link add top link $device up type vlan id 7" ;;
			bridge) echo "link add top up type bridge" ;;
			bond) echo "link add top up type bond mode active-backup" ;;
			esac
			if [[ $1 != vlan ]]; then
				echo "link set $device down"
				echo "link set $device master top"
				echo "link set $device up"
				echo "link add idle type veth peer name unused"
				echo "link set idle master top"
			fi
			echo "address add 192.0.2.$number/24 dev top"
		} | configure "$namespace" || exit
	done
}

the_carrier_is_found()
{
	beneath "$1"
	try -u -k 50 --to $B4
	is devices "$(direction '[.sender, .receiver | .facts.devices[] |
		[.name, .kind, .carrier, .upper] | join(" ")] | join(", ")')" \
		"a0 veth true top, top $1 false , b0 veth true top, top $1 false "
}

the_carrier_is_found_in_a_vrf()
{
	configure "$A" <<<$'link add red up type vrf table 7\nlink set a0 master red'
	configure "$B" <<<$'link add red up type vrf table 7\nlink set b0 master red'
	try -n 1M --device red --peer-device red --to $B4
	is carriers "$(direction '[.sender, .receiver | .facts.devices[0].name]')" '["a0","b0"]'
	is "sockets were seen" "$(direction '[.sender, .receiver | .facts.sockets.timestamps]')" '[true,true]'
}

# The first run leaves counts behind, which the second must not include.
facts_agree_with_other_tools()
{
	local before

	configure "$A" <<<'link set a0 mtu 1400'
	offloads "$A" a0 tso off
	shape "$A" a0 fq_codel
	try -u -k 500
	before=$(counted "$A" a0 11)
	try -u -k 200 -6
	is facts "$(direction '.sender.facts | [.kernel, .cpu_model, (.cpus | length), .ip_version] +
		(.devices[0] | [.driver, .mtu, .qdisc, (.offloads | any(. == "tx-tcp-segmentation"),
		any(. == "tx-scatter-gather"))]) | join(" ")')" \
		"$(uname -r) $(sed -n '/^model name/ { s/.*: //p; q }' /proc/cpuinfo) $(nproc) 6 veth 1400 fq_codel false true"
	# 200 datagrams and 7 markers; the tokens before them are not the run's.
	within "packets" "$(direction '.sender.facts.devices[0].counters.tx_packets')" 207 $(($(counted "$A" a0 11) - before))
	is "a veth's ceiling" "$(direction .ceiling_bits_per_second)" null
}

# Without end markers the receiver waits a further second, while every CPU stays busy.
# shellcheck disable=SC2016 # for jq
cpu_time_is_the_runs_own()
{
	local cpu last=$(($(nproc) - 1)) percent waited_ms ended_ms sender_ms cpus

	rules "$B" 'meta l4proto udp @th,64,32 0x736f636b @th,128,32 2 drop'
	for cpu in $(seq 0 $last); do
		spin "$cpu"
	done
	try -u -t 1 -b 1M --cpus $last --peer-cpus 0
	read -r percent waited_ms ended_ms sender_ms cpus < <(direction '.sender as $sender | [.receiver |
		100 * .host_cpu_ns / .elapsed_ns / (.facts.cpus | length), ((.facts.elapsed_ns - .elapsed_ns,
		.began_ns + .elapsed_ns - $sender.began_ns, $sender.facts.elapsed_ns) / 1e6) | round] +
		[[.sender, .receiver | .facts.worker_cpus[]] | tojson] | map(tostring) | join(" ")')
	is "the workers' CPUs" "$cpus" "[$last,0]"
	within "ms that the receiver waited" "$waited_ms" 900 $((1000 * PATIENCE))
	within "the machine's CPU time, in percent of the run's" "$percent" 95 100
	on_slow_machine "the sink runs late" \
		within "ms from the sender's start to the last arrival" "$ended_ms" 1 "$sender_ms"
}

# losses PLACE=COUNT...   as for expect; every other place has none, and the sum is exact
losses()
{
	local place sum=0

	for place in sender_{stack,queue,device} network receiver_{device,stack,socket} reassembly unattributed; do
		VALUE=0
		# These two are absent where nothing was traced.
		if [[ $place != *_stack ]] || grep -q "\"$place\"" "$TMP/command.out"; then
			first "$place"
		fi
		S[losses.$place]=$VALUE
		sum=$((sum + VALUE))
		[[ " $*" == *" $place="* ]] || expect losses "$place=0"
	done
	expect losses "$@"
	first lost
	is "the sum" $sum "$VALUE"
}

# all_lost_at PLACE COUNT   but for seven a stream, which its end markers may put in doubt
all_lost_at()
{
	local doubt

	doubt=$((7 * $(direction .sender.streams)))
	losses "$1=$(($2 > doubt ? $2 - doubt : 1))..$2" "unattributed=0..$doubt"
	is "lost" "$VALUE" "$2"
}

# drop_every NAMESPACE HOOK N [MATCH]   the counter "dropped" has them
drop_every()
{
	inside "$1" nft -f - <<-END || fail "cannot load the rules"
		table inet witness {
			counter dropped {}
			chain dropping {
				type filter hook $2 priority -500
				${4:-$TEST_DATA} numgen inc mod $3 0 counter name dropped drop
			}
		}
	END
}

lost_in_the_senders_queue()
{
	netem loss 10%
	rules "$B" "$TEST_DATA counter name seen"
	try -u -k 500 -b 10M "$@"
	counter "$B" seen
	all_lost_at sender_queue $((500 - PACKETS))
	limited_by loss 'a0 at the sender dropped'
}

refused_sends_are_not_losses()
{
	shape "$A" a0 tbf rate 5mbit burst 4k limit 8k
	through_a_router
	drop_every $R forward 10
	try -u -k 300
	first refused_sends
	((VALUE >= 30)) || fail "only $VALUE sends were refused"
	is "the qdisc's drops" "$(qdisc_drops "$A" a0)" "$VALUE"
	losses network=23..30 unattributed=0..7
}

lost_in_the_network()
{
	through_a_router
	drop_every $R forward 10
	try -u -k 500 -b 10M
	losses network=50
	limited_by loss "between the two ends' devices"
}

lost_in_the_receivers_socket()
{
	local drops markers

	try -u -k 3000 --rcvbuf 2k --cpus 0 --peer-cpus 0 "$@"
	drops=$(snmp "$B" Udp RcvbufErrors) markers=$((7 * $(direction .sender.streams)))
	first lost
	((VALUE >= 100)) || fail "only $VALUE were lost"
	within "lost" "$VALUE" $((drops - markers)) "$drops"
	all_lost_at receiver_socket "$VALUE"
}

lost_in_two_places()
{
	local queue

	through_a_router
	netem loss 10%
	drop_every $R forward 10
	try -u -k 1000 -b 10M
	counter $R dropped
	first lost
	queue=$((VALUE - PACKETS))
	losses "sender_queue=$((queue - 2))..$queue" "network=$((PACKETS - 7))..$PACKETS" unattributed=0..9
}

lost_in_reassembly()
{
	inside "$B" sh -c 'cd /proc/sys/net/ipv4 && echo 2000 >ipfrag_low_thresh && echo 4000 >ipfrag_high_thresh'
	try -u -k 50 -l 8192 -b 10M
	losses reassembly=$((50 - $(snmp "$B" Ip ReasmOKs)))
	limited_by loss reassembly
}

a_firewall_is_not_the_network()
{
	drop_every "$B" input 100
	try -u -k 500 -b 10M -l 100 --drop-reasons off
	losses unattributed=5
}

fragments_are_not_blamed_on_the_network()
{
	through_a_router
	drop_every $R prerouting 60 'ip frag-off & 0x3fff != 0'
	try -u -k 100 -l 8192 -b 10M
	losses unattributed=10
}

batches_are_not_blamed_on_the_network()
{
	netem loss 20%
	offloads "$A" a0 tx-udp-segmentation off
	rules "$B" "$TEST_DATA counter name seen"
	try -u -k 800 -l 1000 --gso 8 -b 20M --drop-reasons off
	counter "$B" seen
	((PACKETS < 800)) || fail "netem dropped nothing"
	losses unattributed=$((800 - PACKETS))
}

# Another flow loses far more in the same queue than the test does anywhere.
a_shared_counter_is_not_trusted()
{
	shape "$A" a0 handle 1: htb
	tc -n "$A" -batch - <<-END || fail "cannot set up the classes"
		class add dev a0 parent 1: classid 1:1 htb rate 1gbit quantum 1514
		qdisc add dev a0 parent 1:1 netem loss 50%
	END
	inside "$A" nft -f - <<<'table ip other { chain out { type filter hook output priority 0
		udp dport 9 meta priority set 1:1; }; }'
	start other "$A" protocol=udp connect=$B4:9 header=none rate=1000pps duration=forever
	drop_every "$B" input 10
	try -u -k 500 -b 5M --drop-reasons off
	losses unattributed=50
}

a_router_is_observed()
{
	through_a_router
	shape $R r1 tbf rate 2mbit burst 8k latency 50ms
	configure $R <<<'link add idle up type veth peer name unused'
	try -u -t 1 -b 5M
	limited_by loss
	try -u -t 1 -b 5M --observe netns:$R
	limited_by shaper "on r1 at netns:$R"
	is devices "$(direction '[.observers[] | .name, .facts.devices[].name] | sort | join(" ")')" "netns:$R r0 r1"
	shape $R r1 netem loss 20%
	rules "$B" "$TEST_DATA counter name seen"
	exits 0 '' client "$TARGET" -u -k 300 -b 5M --observe netns:$R
	counter "$B" seen
	printed "  netns:$R: Linux $(uname -r)" "limit: loss"
	[[ $(<"$TMP/command.out") =~ r1\ at\ netns:$R\ dropped\ ([0-9]+) ]] || fail "$(<"$TMP/command.out")"
	within "the router's drops" "${BASH_REMATCH[1]}" $((300 - PACKETS)) "$(qdisc_drops $R r1)"
}

# dccp_intervals CCID
dccp_intervals()
{
	local allowed received loss

	need dccp
	netem delay 50ms
	rules "$B" 'meta length > 1000 numgen inc mod 100000 80 drop'
	measure --protocol dccp --dccp-ccid "$1" -k 120 -i 0.5 -b 500k --sndbuf 8k
	expect r intervals.0.sender.ccid="$1" intervals.2.receiver.ccid="$1" sender.ccid="$1"
	if (($1 == 2)); then
		expect r intervals.2.sender.rtt_ns=absent
		return
	fi
	on_slow_machine "packets wait for a CPU" within "the least RTT in ms" \
		"$(direction '[.intervals[].sender.rtt_ns | values] | min / 1e6 | floor')" 50 75
	# A tiny first packet would hold it to a datagram or two for seconds; 66 is the full rate.
	within "datagrams in 1.5 s" $((${S[r.intervals.0.receiver.datagrams]} + ${S[r.intervals.1.receiver.datagrams]} +
		${S[r.intervals.2.receiver.datagrams]})) 8 67
	# Medians at the full rate, in percent of what sockgen counted.  X_recv is measured over
	# two or three packets, and X is at most twice that.
	read -r allowed received < <(direction 'def median(f): map(f) | sort | .[length / 2 | floor];
		[.intervals[] | select(.sender and .receiver.datagrams >= 18)] | select(length > 0) |
		(median(.sender.ccid3_allowed_bits_per_second), median(.receiver.ccid3_receive_bits_per_second)) *
		100 / median(.receiver.bits_per_second) | round' | xargs)
	note "X is $allowed% and X_recv $received% of the throughput"
	on_slow_machine "it does not keep to the rate" within "X_recv" "$received" 70 150
	on_slow_machine "it does not keep to the rate" within "X" "$allowed" 100 300
	loss=$(direction '[.intervals[0].sender, .sender | .ccid3_loss_event_rate | . > 0 and . < 1]')
	is "loss events, before the drop and after" "$loss" '[false,true]'
}

dccp_with_one_end()
{
	need dccp
	modprobe -q dccp_diag
	netem delay 20ms
	spawn sink "$B" "$SOCKGEN" sink --protocol dccp --dccp-ccid 3 -i 0.25
	eventually grep -q listening "$TMP/sink.out"
	exits 0 '' inside "$A" "$SOCKGEN" send $B4 --protocol dccp --dccp-ccid 3 -t 1 -i 0.25 -b 1M
	ended "$PID" 0
	grep -qE 'datagrams  CCID 3  rtt .* ms  allows .*bit/s  loss events 0%' "$TMP/command.out" ||
		fail "$(<"$TMP/command.out")"
	grep -qE ' lost .* CCID 3' "$TMP/sink.out" || fail "$(<"$TMP/sink.out")"
}

run_cases "the_carrier_is_found vlan" "on user the_carrier_is_found bridge" "the_carrier_is_found bond" \
	the_carrier_is_found_in_a_vrf facts_agree_with_other_tools \
	"on "{kernel,user}" cpu_time_is_the_runs_own" lost_in_the_senders_queue \
	"on user lost_in_the_senders_queue -l 100 -P 4" refused_sends_are_not_losses lost_in_the_network \
	lost_in_the_receivers_socket "lost_in_the_receivers_socket -P 70 -k 14000 -l 100" lost_in_two_places \
	lost_in_reassembly a_firewall_is_not_the_network fragments_are_not_blamed_on_the_network \
	batches_are_not_blamed_on_the_network a_shared_counter_is_not_trusted a_router_is_observed \
	"dccp_intervals 3" "on user dccp_intervals 2" dccp_with_one_end
