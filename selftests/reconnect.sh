#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Connection rate: the counts against the stack's own, and what the tool makes of them.
# reconnect_failures.sh has the connections that fail.
#
# shellcheck disable=SC2119 # the server needs no options here
#
# suite: ci

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

# If the handshake's ACK and the request arrive on two CPUs at once, both count a PassiveOpen.
count_each_open_once()
{
	receive_on_one_cpu
}

# through_configfs ADDRESS TRANSACTIONS-ON-EACH
through_configfs()
{
	local both=(reconnect="$2" size=100 reply_size=3000 verify=1 streams=3) made=$((90 / $2))

	netem delay 3ms
	count_each_open_once
	start rx "$B" role=reply listen=:5001 "${both[@]}"
	is_in rx listening || fail "the replier is $VALUE"
	start tx "$A" role=request "connect=$1:5001" count=90 "${both[@]}"
	finish tx
	put rx control=stop
	finish rx
	expect tx end_reason=count connections=$made failed_connections=0 transactions=90 bytes=9000 \
		reply_bytes=270000 verified_bytes=270000 corrupt=0 retransmits=absent \
		connect_min_ns=3000000.. connect_p99_ns="${S[tx.connect_p50_ns]}..${S[tx.connect_max_ns]}" \
		min_ns=$(($2 == 1 ? 6000000 : 3000000)).. max_ns=$((${S[tx.connect_max_ns]} + 3000000))..
	expect rx connections=$made failed_connections=0 transactions=90 verified_bytes=9000 corrupt=0
	is ActiveOpens "$(snmp "$A" Tcp ActiveOpens)" $made
	is PassiveOpens "$(snmp "$B" Tcp PassiveOpens)" $made
	is "the requester's sockets in TIME_WAIT" "$(ss -N "$A" -Htn state time-wait)" ''
	has_no_sockets "$A" || fail "the requester has left a socket"
}

refusals()
{
	flow tx "$A" connect=$B4:5001 reconnect=1
	refused tx control=start 'Invalid argument' 'reconnect is for round trips'
	put tx role=request protocol=udp
	refused tx control=start 'Invalid argument' 'does not apply to udp'
	put tx protocol=tcp congestion=nonesuch
	refused tx control=start 'No such file' 'cannot set congestion'
	put tx role=reply
	refused tx control=start 'Invalid argument' 'takes listen'
	exits 2 'does not go with -R' client $B4 --crr -R
	exits 2 'needs --crr' client $B4 --rr --min-connections 1
}

# nstat_of END NAME   from the last result
nstat_of()
{
	query ".runs[0].directions[0].$1.facts.nstat.$2"
}

with_the_tool()
{
	serve
	count_each_open_once
	rules "$B" 'tcp dport 5302 tcp flags syn counter name seen'
	measure --crr -t 0.5 -P 4 --min-connections 1 --max-loss 0
	expect r sender.connections=4.. sender.failed_connections=0 loss_percent=0 \
		{receiver.connections,latency.transactions,receiver.transactions}="${S[r.sender.connections]}" \
		latency.connect_p50_ns="1..${S[r.latency.p50_ns]}" sender.connections_per_second=1..
	is ActiveOpens "$(nstat_of sender TcpActiveOpens)" "${S[r.sender.connections]}"
	is PassiveOpens "$(nstat_of receiver TcpPassiveOpens)" "${S[r.sender.connections]}"
	counter "$B" seen
	is "SYNs, with the one that brings the cookie" "$PACKETS" $((${S[r.sender.connections]} + 1))
	eventually server_is_at_rest
}

warm_up_and_large_messages()
{
	serve
	measure --rr --reconnect 3 -l 300k --reply-size 1M -k 10 -w 32k -O 0.1 --verify
	expect r latency.transactions=10 {sender,receiver}.connections=4 receiver.verified_bytes=3072000 \
		sender.verified_bytes=10485760 {sender,receiver}.{corrupt,failed_connections}=0
}

run_cases "through_configfs $B4 1" "through_configfs $B6 5" refusals \
	"on "{kernel,user}" with_the_tool" "on "{kernel,user}" warm_up_and_large_messages"
