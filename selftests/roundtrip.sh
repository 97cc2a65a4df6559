#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Round trips: through configfs, against a plain echo, and on each engine.
#
# shellcheck disable=SC2119 # the server needs no options here
#
# suite: ci

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

# through_configfs PROTOCOL ADDRESS
through_configfs()
{
	local total=0 count

	need "$1"
	netem delay 3ms
	start rx "$B" protocol="$1" role=reply listen=:5001 size=100 reply_size=1000 verify=1 streams=2
	start tx "$A" protocol="$1" role=request "connect=$2:5001" size=100 reply_size=1000 verify=1 \
		count=100 streams=2 reply_timeout=5
	finish tx rx
	expect tx transactions=100 bytes=10000 reply_bytes=100000 corrupt=0 min_ns=3000000.. \
		p50_ns="${S[tx.min_ns]}..${S[tx.p99_ns]}" p999_ns="${S[tx.p99_ns]}..${S[tx.max_ns]}"
	expect rx transactions=100 bytes=10000 reply_bytes=100000 corrupt=0
	dir tx
	while read -r _ _ count; do
		((total += count))
	done < <(cat "$DIR/histogram")
	is "the histogram's total" $total 100
}

# A connected requester would drop replies from the route's own choice of source.
replies_come_from_where_was_asked()
{
	configure "$B" <<<$'address add 192.0.2.77/24 dev b0\naddress add 2001:db8::77/64 dev b0 nodad preferred_lft 0'
	offloads "$B" b0 sg off
	start rx "$B" protocol=udp role=reply listen=:5001 reply_size=1000
	start tx "$A" protocol=udp role=request "connect=$1:5001" count=5 reply_timeout=3
	finish tx rx
	expect tx transactions=5 reply_bytes=5000
	expect rx copied_bytes=5000
}

a_replier_that_cannot_start_fails()
{
	start rx "$B" protocol=udp role=reply listen=:5001 persist=1 size=65520
	fails rx 65507
}

against_an_echo()
{
	spawn socat "$B" socat "$1-LISTEN:5001" PIPE
	eventually listening "$B" "$1" 5001
	start tx "$A" protocol="$1" role=request connect=$B4:5001 size=64 count=50 verify=1 reply_timeout=5
	finish tx
	expect tx transactions=50 reply_bytes=3200 corrupt=0
}

a_replier_that_goes_silent()
{
	start rx "$B" protocol="$1" role=reply listen=:5001
	start tx "$A" protocol="$1" role=request connect=$B4:5001 duration=forever idle_timeout=1
	eventually has_reached tx transactions 10
	rules "$B" 'iifname b0 drop'
	fails tx 'no progress'
	expect tx transactions=10.. p50_ns=1..
}

a_stop_does_not_wait_for_a_reply()
{
	spawn peer "$B" "$PEER" tcp listen 0.0.0.0 5001 hold
	eventually listening "$B" tcp 5001
	start tx "$A" role=request connect=$B4:5001 idle_timeout=never
	eventually has_reached tx bytes 1
	promptly 1000 put tx control=stop
	finish tx
	expect tx transactions=0 p50_ns=absent
}

# with_the_tool PROTOCOL OPTION...
with_the_tool()
{
	need "$1"
	serve
	measure --rr --protocol "$1" -t 0.5 --reply-timeout 5 "${@:2}"
	expect r latency.transactions=1.. receiver.transactions="${S[r.latency.transactions]}" \
		latency.p999_ns="${S[r.latency.min_ns]}..${S[r.latency.max_ns]}"
	is "the histogram's total" "$(query '[.runs[0].directions[0].latency.histogram[][2]] | add')" \
		"${S[r.latency.transactions]}"
}

large_messages()
{
	serve
	measure --rr -l 300k --reply-size 1M -k 10 -w 32k --verify
	expect r latency.transactions=10 receiver.bytes=3072000 sender.reply_bytes=10485760 \
		sender.corrupt=0 receiver.corrupt=0
}

a_lost_datagram_is_counted()
{
	serve
	rules "$B" 'meta l4proto udp @th,64,32 0xbe9be955 @th,96,32 { 1, 50 } drop'
	rules "$A" 'meta l4proto udp @th,64,32 0xbe9be955 @th,96,32 100 drop'
	measure --rr -u -k 100 --reply-timeout 400ms
	expect r latency.transactions=97 sender.lost=3 receiver.transactions=98 loss_percent=3 \
		latency.max_ns=1..400000000
}

busy_polling_spins()
{
	serve
	netem delay 20ms
	measure --rr -k 20
	expect r sender.worker_cpu_ns="0..$((${S[r.sender.elapsed_ns]} / 4))"
	measure --rr -k 20 --busy-poll
	expect r sender.worker_cpu_ns="$((${S[r.sender.elapsed_ns]} / 3)).." latency.min_ns=20000000..
}

cases=()
for engine in kernel user; do
	cases+=("on $engine with_the_tool tcp -O 0.2" "on $engine with_the_tool udp -R -P 2"
		"on $engine with_the_tool dccp" "on $engine large_messages"
		"on $engine a_lost_datagram_is_counted" "on $engine busy_polling_spins")
done
run_cases "through_configfs tcp $B4" "through_configfs udp $B4" "through_configfs udp $B6" \
	"through_configfs dccp $B4" "against_an_echo tcp" "against_an_echo udp" \
	"a_replier_that_goes_silent tcp" "a_replier_that_goes_silent udp" \
	"replies_come_from_where_was_asked 192.0.2.77" \
	"replies_come_from_where_was_asked [2001:db8::77]" a_replier_that_cannot_start_fails \
	a_stop_does_not_wait_for_a_reply "${cases[@]}"
