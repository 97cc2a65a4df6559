#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# --verify catches every way that data can be wrong.  The damage is done by mangle.c,
# whose own count is the witness.
#
# suite: ci
# tests: the tool

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

UDP=(-u -k 100 -l 1000 --rcvbuf 4M)

# caught FAULT MESSAGE-PART ARGUMENT...   sets DAMAGED to the packets that the wire changed
caught()
{
	faulty_wire "$1"
	exits 1 "$2" client "netns:$B" -J --verify "${@:3}"
	load_json r "$TMP/command.out"
	DAMAGED=$(grep -c damaged "$TMP/mangle.out")
}

# resized cut|pad LENGTH
resized()
{
	caught "$1" "100 datagrams were truncated or padded; first in stream 0, datagram 1" "${UDP[@]}"
	expect r receiver.{truncated,corrupt,lost}="$DAMAGED" receiver.datagrams=0 \
		receiver.damage_expected=length:1000 receiver.damage_got="length:$2"
}

a_fixed_payload_is_cut()
{
	caught cut 'cut or padded: in stream 0, 100 of 1000 bytes each arrived as 10000' "${UDP[@]}" \
		--payload random
	expect r settings.payload=random receiver.datagrams="$DAMAGED"
}

stale_bodies()
{
	caught stale 'first in stream 0, datagram 2, at offset 1' "${UDP[@]}"
	expect r settings.payload=unique receiver.corrupt="$DAMAGED" receiver.datagrams=1 \
		receiver.truncated=0
}

stale_frames()
{
	caught replay '50 old datagrams came again and 50 never came' "${UDP[@]}"
	expect r receiver.{duplicates,lost}="$DAMAGED"
}

nothing_arrives()
{
	rules "$B" "$TEST_DATA drop"
	exits 1 'nothing was verified' client "netns:$B" --verify "${UDP[@]}"
}

a_flipped_bit()
{
	caught flip 'first in stream 0, datagram 10, at offset 500, expected ' "${UDP[@]}" "$@"
	expect r receiver.corrupt="$DAMAGED" receiver.datagrams=99 receiver.verified_bytes=100000 \
		receiver.checksum_errors=0
	is "the bits that differ" \
		$((0x${S[r.receiver.damage_expected]} ^ 0x${S[r.receiver.damage_got]})) $((1 << 24))
}

a_damaged_number()
{
	caught number 'first in stream 0, datagram 1048586' "${UDP[@]}" "$@"
	expect r receiver.{corrupt,lost}="$DAMAGED" receiver.datagrams=99 receiver.late=0
}

a_datagram_of_another_stream()
{
	caught swap 'datagram 10, at offset 1' "${UDP[@]}" -P 2
	expect r receiver.corrupt="$DAMAGED" receiver.datagrams=99 receiver.duplicates=0
}

checksums_are_counted_apart()
{
	caught checksum '10 datagrams had checksum errors' "${UDP[@]}" "$@"
	expect r receiver.{checksum_errors,corrupt,lost}="$DAMAGED" receiver.damage_stream=absent
	[[ $(<"$TMP/command.err") != *'payload setting'* ]] || fail "it tells of silent damage"
}

a_repeated_block()
{
	caught repeat 'first in stream 0, at offset 10000' -n 300000
	expect r receiver.{bytes,verified_bytes}=300000 receiver.corrupt=32768..65536
}

a_sound_wire_passes()
{
	faulty_wire none
	TARGET=netns:$B measure --verify --bidir -P 2 -k 100 -l 1001 --rcvbuf 4M "$@"
	expect r settings.payload=unique {,directions.0.}receiver.{bytes,verified_bytes}=100100 \
		{,directions.0.}receiver.corrupt=0
}

# The warm-up's last reply comes once more, with a key that the run itself does not have.
copies_from_the_warm_up()
{
	shape "$B" b0 netem duplicate 100%
	TARGET=netns:$B measure -u --rr -l 100 --verify -O 100ms -k 20
	expect r latency.transactions=20 sender.late=19.. sender.corrupt=0
}

the_smallest_datagrams()
{
	TARGET=netns:$B measure -u --verify --frame-size 64 -k 100
	expect r settings.payload=unique receiver.verified_bytes=1800
	exits 0 'too short to name their stream' client "netns:$B" -u --verify -l 23 -P 2 -k 100
	exits 0 'cannot find stale data' client "netns:$B" -u --verify -l 16 -k 100
	exits 2 'payload unique needs 18' client "netns:$B" -u --payload unique -l 17
	exits 2 'needs a header' client "netns:$B" -u --payload unique --header none
}

# by_echo PROTOCOL SENDER-SETTING...
by_echo()
{
	transfer "$1" payload=unique streams=2 bytes=200017 "${@:2}" -- payload=unique verify=1 \
		streams=2 rcvbuf=4M
	expect rx {bytes,verified_bytes}=200017 corrupt=0
}

# The sink's stack checks the checksums that these datapaths make.
without_offloads()
{
	offloads "$A" a0 tx off
	offloads "$B" b0 rx off
	by_echo udp datapath="$1" size=999
}

cases=()
for name in "resized cut 100" "resized pad 1010" stale_bodies stale_frames nothing_arrives \
	a_flipped_bit a_damaged_number a_datagram_of_another_stream checksums_are_counted_apart \
	a_repeated_block copies_from_the_warm_up a_sound_wire_passes{," -u"}; do
	cases+=("on kernel $name" "on user $name")
done
for name in {a_flipped_bit,checksums_are_counted_apart}; do
	cases+=("on kernel $name --datapath driver --peer-datapath driver")
done
run_cases "${cases[@]}" "checksums_are_counted_apart --datapath ip --peer-datapath ip" \
	"a_damaged_number --payload pattern" a_fixed_payload_is_cut the_smallest_datagrams \
	"by_echo "{tcp,"tcp zerocopy=off","udp size=1000 gso=8","dccp size=1000 rate=4M"} \
	"without_offloads "{ip,driver}
