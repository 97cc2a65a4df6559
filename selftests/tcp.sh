#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# TCP: sent = acknowledged = received, against the stack's own counters.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# all_arrived BYTES
all_arrived()
{
	expect tx bytes="$1" acked_bytes="$1"
	expect rx bytes="$1" end_reason=peer_closed
}

exact_bytes()
{
	# Without SACK, every header after the SYN is 52 bytes.
	inside "$A" sysctl -qw net.ipv4.tcp_sack=0
	rules "$B" 'tcp dport 5001 tcp flags & syn == 0 counter name seen'
	transfer tcp bytes="$1" -- verify=1
	all_arrived "$1"
	expect tx end_reason=bytes device=a0 elapsed_ns=1..
	expect rx corrupt=0 device=b0 local_port=5001 elapsed_ns=1..
	counter "$B" seen
	within "payload on the wire" $((OCTETS - 52 * PACKETS)) "$1" $(($1 + 1448 * ${S[tx.retransmits]}))
}

past_32_bits()
{
	local bytes=$((5 << 30))

	! is_slow || PATIENCE=1200
	rules "$B" 'tcp dport 5001 counter name seen'
	transfer tcp bytes=$bytes
	all_arrived $bytes
	counter "$B" seen
	# IP's and TCP's headers are 52 bytes, and the SYN has 8 more.
	within "payload by nftables" $((OCTETS - 52 * PACKETS - 8)) $bytes \
		$((bytes + 1448 * ${S[tx.retransmits]}))
}

count_and_size()
{
	transfer tcp count=1000 size=100 nodelay=1
	all_arrived 100000
	expect tx end_reason=count calls=1000..1010 size=100
}

largest_size()
{
	transfer tcp count=2 size=16M payload=random -- verify=1 payload=random
	all_arrived $((32 << 20))
	expect rx corrupt=0
}

first_limit_wins()
{
	transfer tcp duration=300ms bytes=1T
	all_arrived "${S[tx.bytes]}"
	expect tx end_reason=duration elapsed_ns=300000000..
}

# The whole megabyte fits the send buffer at once, but takes 840 ms to cross.
clock_stops_at_the_last_acknowledgment()
{
	netem rate 10mbit delay 50ms
	start rx "$B" role=sink listen=:5001
	start tx "$A" connect=$B4:5001 bytes=1M sndbuf=4M
	eventually is_in tx draining
	sample tx
	expect tx bytes=1048576 acked_bytes=0..1048575
	finish tx rx
	all_arrived 1048576
	expect tx elapsed_ns=838860800.. rtt_ns=50000000.. sndbuf=8388608
	expect rx elapsed_ns=800000000..
	is "resets" "$(snmp "$A" Tcp EstabResets) $(snmp "$B" Tcp EstabResets)" "0 0"
}

through_loss_and_reordering()
{
	offloads "$A" a0 tso off gso off
	netem delay 2ms reorder 10% loss 2% duplicate 2%
	transfer tcp bytes=2M payload=random -- verify=1 payload=random
	all_arrived 2097152
	expect rx corrupt=0
	expect tx retransmits=1..
	# The stack also counts the FIN's.
	within "the stack's retransmissions" "$(snmp "$A" Tcp RetransSegs)" "${S[tx.retransmits]}" \
		$((${S[tx.retransmits]} + 2))
}

sink_connects()
{
	start tx "$A" listen=:5001 bytes=1M streams=2
	start rx "$B" role=sink "connect=$1:5001" streams=2 verify=1
	finish tx rx
	all_arrived 1048576
	expect rx corrupt=0 streams=2
}

link_local()
{
	configure "$A" <<<'address add fe80::1/64 dev a0 nodad'
	configure "$B" <<<'address add fe80::2/64 dev b0 nodad'
	start rx "$B" role=sink 'listen=[fe80::2%b0]:5001'
	start tx "$A" 'connect=[fe80::2%a0]:5001' bytes=10k
	finish tx rx
	all_arrived 10240
}

many_streams_on_few_workers()
{
	local sum=0 rows=0 line

	transfer tcp streams=200 bytes=20000003 cpus=0 -- streams=200 verify=1
	all_arrived 20000003
	expect tx streams=200 workers=1
	expect rx streams=200 corrupt=0 workers="1..$(nproc)"
	dir rx
	while read -r line; do
		[[ $line =~ ^$rows\ peer=$A4:.*\ bytes=(10000[01])\  ]] || fail "bad row: $line"
		((sum += BASH_REMATCH[1], rows++))
	done < <(cat "$DIR/stream_stats")
	is "rows and their sum" "$rows $sum" "200 20000003"
}

workers_are_pinned()
{
	local thread last=$(($(nproc) - 1))

	start rx "$B" role=sink listen=:5001
	start tx "$A" connect=$B4:5001 rate=1M cpus=$last
	eventually is_in tx running
	thread=$(grep -ls "^sockgen/$last:test$$-tx" /proc/[0-9]*/comm)
	[[ $thread ]] || fail "there is no worker named after the flow"
	contains "affinity" "$(grep Cpus_allowed_list "${thread%comm}status")." $'\t'"$last."
}

socket_options()
{
	rules "$B" 'tcp dport 5001 tcp sport 7000 ip dscp cs1 ip ttl 7 counter name seen'
	inside "$A" nft -f - <<-END || fail "cannot load the rules"
		table inet marks {
			chain out {
				type filter hook output priority 0
				tcp dport 5001 meta mark != 0x42 drop
			}
		}
	END
	transfer tcp bytes=100k mss=512 congestion=reno tos=0x20 ttl=7 mark=0x42 sndbuf=64k cork=1 \
		bind=$A4:7000 device=a0 -- rcvbuf=100k
	all_arrived 102400
	expect tx mss=500 congestion=reno sndbuf=131072 local_port=7000
	expect rx rcvbuf=204800
	counter "$B" seen
	within "bytes with those options" "$OCTETS" 102400 400000
}

a_sink_has_limits_too()
{
	start rx "$B" role=sink listen=:5001 bytes=100001 streams=3
	start tx "$A" connect=$B4:5001 streams=3
	finish rx
	expect rx bytes=100001 end_reason=bytes
	fails tx "$B4:5001 (tcp)"
}

verify_finds_another_payload()
{
	transfer tcp bytes=1000 payload=zero -- verify=1
	expect rx bytes=1000 corrupt=1000
}

run_cases "exact_bytes 1" "exact_bytes 10000001" past_32_bits count_and_size largest_size \
	first_limit_wins clock_stops_at_the_last_acknowledgment through_loss_and_reordering \
	"sink_connects $A4" "sink_connects $A6" link_local many_streams_on_few_workers \
	workers_are_pinned socket_options a_sink_has_limits_too verify_finds_another_payload
