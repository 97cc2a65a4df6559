#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A datagram sink's ledger: loss, reordering, duplicates and strangers.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

SEQUENCE=@th,96,32
SINK=(rcvbuf=32M verify=1)

# loses_exactly NFT-MATCH COUNT [SETTING...]   of 1,000 datagrams
loses_exactly()
{
	at_ingress "$B" b0 "$DATA $1 counter name dropped drop"
	transfer udp count=1000 size=500 "${@:3}" -- "${SINK[@]}" "${@:3}"
	counter "$B" dropped
	is "dropped by nftables" "$PACKETS" "$2"
	expect rx lost="$2" datagrams=$((1000 - $2)) bytes=$((500 * (1000 - $2))) reordered=0 \
		duplicates=0 tail_unknown=0
}

at_the_head()
{
	loses_exactly "$SEQUENCE <= 10" 10
}

in_the_middle()
{
	loses_exactly 'numgen inc mod 10 5' 100
}

at_the_tail()
{
	loses_exactly "$SEQUENCE > 975" 25
}

everything()
{
	loses_exactly '' 1000
}

across_the_sequence_wrap()
{
	loses_exactly 'numgen inc mod 100 50' 10 first_sequence=4294966800
}

without_end_markers()
{
	rules "$B" "$MARKER drop" "$DATA $SEQUENCE { 1, 50, 100 } drop"
	transfer udp count=100 -- idle_timeout=2
	# The last cannot be missed, and the two seconds' wait is not in the time.
	expect rx datagrams=97 lost=2 tail_unknown=1 end_reason=idle_timeout elapsed_ns=0..1900000000
}

one_end_marker_is_enough()
{
	rules "$B" "$MARKER numgen inc mod 7 != 3 drop" "$DATA $SEQUENCE 100 drop"
	transfer udp count=100
	expect rx datagrams=99 lost=1 tail_unknown=0
}

# through_netem SENDER-SETTING ARGUMENT...
through_netem()
{
	# The set is the witness for how many different datagrams came.
	inside "$B" nft -f - <<-END || fail "cannot load the rules"
		table inet witness {
			set numbers { typeof $SEQUENCE; flags dynamic; }
			counter seen {}
			counter different {}
			chain in {
				type filter hook input priority 0
				$DATA counter name seen
				$DATA $SEQUENCE != @numbers counter name different add @numbers { $SEQUENCE }
			}
		}
	END
	netem limit 10000 "${@:2}"
	transfer udp count=3000 size=1000 "$1" -- "${SINK[@]}"
	counter "$B" different
	expect rx datagrams="$PACKETS" lost=$((3000 - PACKETS)) corrupt=0 late=0
	counter "$B" seen
	expect rx duplicates=$((PACKETS - ${S[rx.datagrams]}))
}

reordering_is_not_loss()
{
	through_netem rate=20M delay 10ms reorder 25%
	expect rx lost=0 duplicates=0 reordered=100..
}

a_duplicate_never_cancels_a_loss()
{
	through_netem rate=20M delay 5ms reorder 25% loss 10% duplicate 10%
	expect rx lost=100.. duplicates=100..
}

# netem holds the pages long after the socket has let go of them.
pages_in_flight_are_not_restamped()
{
	receive_on_one_cpu
	through_netem rate=0 delay 400ms
	expect rx lost=0 duplicates=0 reordered=0
}

jitter_follows_the_path()
{
	netem delay 20ms 15ms
	transfer udp count=300 size=100 rate=500pps
	expect rx lost=0 jitter_ns=3000000..100000000
}

# from_peer ITEM...   see peer.c
from_peer()
{
	start rx "$B" protocol=udp role=sink listen=:5001 "${SINK[@]}"
	inside "$A" "$PEER" udp connect $B4 5001 send 100 "$@" || fail "the peer failed"
	finish rx
}

each_kind_has_its_own_count()
{
	from_peer 2-5 8 7 7 f x9 10 f 5 e12
	expect rx datagrams=7 bytes=700 lost=5 reordered=1 duplicates=2 corrupt=1 foreign=2
}

# Too short for a header, and as long as a datagram can be
odd_sizes()
{
	local size

	start rx "$B" protocol=udp role=sink listen=:5001 size=100 verify=1 persist=1
	for size in 0 1 15; do
		inside "$A" "$PEER" udp connect $B4 5001 send $size 1
	done
	inside "$A" "$PEER" udp connect $B4 5001 send 65507 1 x2 f 3
	eventually has_reached rx datagrams 2
	expect rx datagrams=2 bytes=$((2 * 65507)) foreign=4 corrupt=1
	is "the stack's count" "$(snmp "$B" Udp InDatagrams)" 7
}

beyond_the_window_is_late()
{
	# It takes two to prove a leap, since one may have a damaged number.
	from_peer 1 39999 40000 2 39998 e40000
	expect rx datagrams=4 late=1 reordered=1 lost=39996
}

a_bad_checksum_is_not_data()
{
	# nftables leaves the checksum stale, and only the sink can notice.
	offloads "$A" a0 tx off
	offloads "$B" b0 rx off
	rules "$B" "$DATA $SEQUENCE 3 @th,2000,8 set 0"
	transfer udp count=10 size=1000
	expect rx datagrams=9 lost=1 corrupt=1
	is "the stack's count" "$(snmp "$B" Udp InCsumErrors)" 1
}

more_sources_than_the_table_holds()
{
	transfer udp streams=1030 count=1030 size=20 header=none -- header=none rcvbuf=32M \
		idle_timeout=$((3 * SLOWER * SLOWER))
	expect rx streams=1024 datagrams=1024 untracked=6
}

one_address_sends_twice()
{
	rules "$B" "$DATA $SEQUENCE 7 drop"
	start rx "$B" protocol=udp role=sink listen=:5001 persist=1
	start tx "$A" protocol=udp connect=$B4:5001 bind=:7000 count=50
	finish tx
	put tx control=start
	finish tx
	eventually is_in rx listening
	sample rx
	expect rx streams=2 datagrams=98 lost=2 duplicates=0
}

run_cases at_the_head in_the_middle at_the_tail everything across_the_sequence_wrap \
	without_end_markers one_end_marker_is_enough reordering_is_not_loss \
	a_duplicate_never_cancels_a_loss pages_in_flight_are_not_restamped jitter_follows_the_path \
	each_kind_has_its_own_count odd_sizes beyond_the_window_is_late a_bad_checksum_is_not_data \
	more_sources_than_the_table_holds one_address_sends_twice \
	"via ip "{at_the_head,in_the_middle,without_end_markers,a_duplicate_never_cancels_a_loss} \
	"via ip "{pages_in_flight_are_not_restamped,odd_sizes,one_address_sends_twice} \
	"via driver "{at_the_tail,everything,across_the_sequence_wrap,each_kind_has_its_own_count} \
	"via driver "{beyond_the_window_is_late,more_sources_than_the_table_holds}
