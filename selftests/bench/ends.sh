#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# One end alone, on a dummy device: a sender whose packets the device counts and
# frees, or a sink that pktgen feeds as a driver would.  Figures are packets a second.
#
# shellcheck disable=SC2034 # bench.sh uses these variables
# shellcheck disable=SC2086 # the settings are lists
# shellcheck disable=SC2030,SC2031 # each part runs in a subshell, to keep its settings

# Long, since a reading of the counter takes several milliseconds in User-Mode Linux
PACING_SECONDS=10
ENDS=(send-18 send-1472 sink-18 copybreak)

DUMMY=d0
DUMMY_MAC=02:00:00:00:01:01
DUMMY_OWN=198.51.100.1
DUMMY_OTHER=198.51.100.2
# The device also counts a sender's end markers.
MARKERS=7

# one_end TITLE
one_end()
{
	[[ ! $REMOTE ]] || return
	TITLE=$1 UNIT="k packets/s" DIVISOR=1000 ITEM=packet ITEM_SIZE=1 ALWAYS_BUSY=yes
	[[ ! ${ICOUNT-} ]] || SECONDS_EACH=0.05
	near ip link show $DUMMY >/dev/null 2>&1 || configure "$A" <<-END
		link add $DUMMY address $DUMMY_MAC type dummy
		$(quietly_up $DUMMY)
		address add $DUMMY_OWN/24 dev $DUMMY
		neighbor add $DUMMY_OTHER lladdr 02:00:00:00:01:02 dev $DUMMY
	END
}

# witnessed SENDER OPTIONS   the sender sets SENT and SENT_PER_SECOND
witnessed()
{
	local before

	transmitted $DUMMY && before=$PACKETS
	"$@"
	transmitted $DUMMY
	within "packets that the sender counted" "$SENT" 1 $((1 << 62))
	within "packets that the device counted" $((PACKETS - before)) "$SENT" $((SENT + MARKERS))
	echo "$SENT_PER_SECOND"
}

# dummy_sender SETTING...
dummy_sender()
{
	begin near protocol=udp connect="$DUMMY_OTHER:$PORT" cpus="$NEAR_CPU" "$@"
	echo start >"$FLOW-near/control" || fail "$(<"$FLOW-near/write_error")"
}

flow_sends()
{
	dummy_sender duration="$SECONDS_EACH" $1
	${BESIDE_CLIENT:-doze $SECONDS_EACH}
	doze 0.02
	eventually has_ended near
	ran_as_asked near $1
	SENT=${S[near.datagrams]}
	SENT_PER_SECOND=$(calculate "1e9 * $SENT / ${S[near.elapsed_ns]}")
}

user_sends()
{
	client "$SOCKGEN" send $DUMMY_OTHER -u -J -i 0 -t "$SECONDS_EACH" --cpus "$NEAR_CPU" \
		--engine user $1 || fail "the user engine failed"
	SENT=$(after "$CLIENT_OUT" sender datagrams)
	SENT_PER_SECOND=$(calculate "1e9 * $SENT / $(after "$CLIENT_OUT" sender elapsed_ns)")
}

pktgen_sends()
{
	run_pktgen $DUMMY "dst $DUMMY_OTHER" "$1"
}

by_flows_alone()
{
	witnessed flow_sends "$1"
}

by_sockgen_alone()
{
	witnessed user_sends "$1"
}

by_pktgen_alone()
{
	witnessed pktgen_sends "$1"
}

# Each frame is new, unshared and numbered, as from a driver.
feed()
{
	run_pktgen $DUMMY "dst $DUMMY_OWN" "dst_mac $DUMMY_MAC" src_m{in,ax}" $DUMMY_OTHER" \
		'xmit_mode netif_receive' 'flag !SHARED' "$1"
}

# The buffer holds what comes while pktgen has the only CPU.
by_pktgen_to_sink()
{
	begin near protocol=udp role=sink listen="$DUMMY_OWN:$PORT" rcvbuf=256Mi cpus="$NEAR_CPU" \
		idle_timeout=300ms $2 control=start
	feed "$1"
	eventually has_ended near
	ran_as_asked near $2
	expect near datagrams="$SENT" lost=0 duplicates=0
	[[ $2 != datapath=driver ]] || expect near stack_packets=0
	echo "$SENT_PER_SECOND"
}

by_pktgen_to_nftables()
{
	near nft -f - <<-END || fail "cannot load the rule"
		table netdev bench {
			chain in {
				type filter hook ingress device $DUMMY priority 0
				udp dport $PORT counter drop
			}
		}
	END
	feed "$1"
	[[ $(near nft list table netdev bench) =~ packets\ ([0-9]+) ]]
	near nft delete table netdev bench
	is "packets that the rule dropped" "${BASH_REMATCH[1]}" "$SENT"
	echo "$SENT_PER_SECOND"
}

sender_alone()
{
	local frame="pkt_size $(($1 + 42))" options

	one_end "$2-byte frames into a dummy device" || return 0
	contender "user engine" sockgen_alone "-l $1"
	contender socket flows_alone "size=$1"
	contender ip flows_alone "size=$1 datapath=ip"
	contender driver flows_alone "size=$1 datapath=driver"
	contender "driver batch 256" flows_alone "size=$1 datapath=driver batch=256"
	contender "driver, not recycling" flows_alone "size=$1 datapath=driver zerocopy=off"
	for options in "" "flag !SHARED" "flag !SHARED,flag NODE_ALLOC" "flag !SHARED,frags 1" \
		"clone_skb 1000,burst 32" "clone_skb 100000,burst 1024"; do
		contender "pktgen${options:+ ${options//flag /}}" pktgen_alone "$frame,$options"
	done
	target 0.75 "pktgen with clone_skb and burst" '^driver' '^pktgen clone'
	target - "the same, 32 to a doorbell" '^driver$' 'burst 32$'
	target 1.25 "pktgen, neither reusing skbs" 'not recycling' '^pktgen' clone
	target 1.8 "the socket datapath" '^ip' '^socket'
	target 1 "the user engine" '^socket' '^user'
}

work_send_18()
{
	sender_alone 18 64
}

work_send_1472()
{
	sender_alone 1472 1,514
}

work_sink_18()
{
	local datapath

	one_end "64-byte frames from pktgen's netif_receive, whose share is included" || return 0
	# What is still in the socket when pktgen stops must be a small part.
	[[ ! ${ICOUNT-} ]] || SECONDS_EACH=0.2
	for datapath in socket ip driver; do
		contender $datapath pktgen_to_sink "pkt_size 60" datapath=$datapath
	done
	contender "nftables ingress drop" pktgen_to_nftables "pkt_size 60"
	target '<1.15' "the cost of nftables" '^driver' '^nftables'
	target - "the socket datapath" '^ip' '^socket'
}

work_copybreak()
{
	local datapath size name

	one_end "copying against zero-copy, into a dummy device" || return 0
	for datapath in socket ip; do
		for size in ${SIZES:-64 256 512 1024 1472}; do
			name="$datapath $size"
			contender "$name, copying" flows_alone "size=$size datapath=$datapath copybreak=64Ki"
			contender "$name, zero-copy" flows_alone "size=$size datapath=$datapath copybreak=0"
			target - copying "^$name, zero" "^$name, copy"
		done
	done
}

# Sets MICROSECONDS and PACKETS, read within 0.1% of a round of each other
clock_and_count()
{
	MICROSECONDS=${EPOCHREALTIME/./}
	transmitted $DUMMY
	((${EPOCHREALTIME/./} - MICROSECONDS < 1000 * PACING_SECONDS))
}

# The flow's own statistics have no part in the error.
driver_pacing()
(
	local rate=1000000 began before round

	one_end || fail "driver-pacing needs no PEER"
	trap end_flows EXIT
	for ((round = 0; round < ROUNDS; round++)); do
		dummy_sender size=18 datapath=driver rate=${rate}pps duration=forever
		doze 0.2
		eventually clock_and_count
		began=$MICROSECONDS before=$PACKETS
		doze $PACING_SECONDS
		eventually clock_and_count
		read_stats near
		ran_as_asked near datapath=driver
		end_flows
		echo "$(calculate "1e8 * ($PACKETS - $before) / ($MICROSECONDS - $began) / $rate - 100")" \
			$((${S[near.stalled_ns]} / 1000000)) >>"$TMP/errors"
	done
	title driver-pacing "$rate packets/s for $PACING_SECONDS s, by the dummy device's counter and the clock"
	paste -d' ' <(median_of "$TMP/errors" 1) <(median_of "$TMP/errors" 2) | awk '{
		printf "  %-6s within 0.5%%: %+.3f%% (%+.3f to %+.3f); stalled for %d ms (%d to %d)\n",
			($1 >= -0.5 && $1 <= 0.5 ? "met" : "MISSED"), $1, $2, $3, $4, $5, $6 }'
)
