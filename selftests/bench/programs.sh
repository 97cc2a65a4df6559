#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# How to run each program once.  by_NAME CLIENT-OPTIONS SERVER-OPTIONS prints what
# the receiver counted, in bits or round trips a second.
#
# shellcheck disable=SC2086 # the options are lists
# shellcheck disable=SC2016 # $1 is for awk

SERVER_OUT=server.out
CLIENT_OUT=client.out

is_serving()
{
	[[ $(far ss -Hltun "sport = $1") ]]
}

# server PORT COMMAND...   at the far end, on its CPU; its first line is its process
server()
{
	: >"$TMP/$SERVER_OUT"
	far sh -c 'echo $$; exec "$@"' sh taskset "$(printf %x $((1 << FAR_CPU)))" "${@:2}" \
		>"$TMP/$SERVER_OUT" 2>&1 &
	SERVER_JOB=$!
	eventually is_serving "$1"
}

# Interrupt the server, unless it has ended.
stop_server()
{
	local pid

	[[ ${SERVER_JOB-} ]] || return 0
	read -r pid <"$TMP/$SERVER_OUT"
	far kill -"${1:-TERM}" "$pid" 2>/dev/null
	wait "$SERVER_JOB"
	SERVER_JOB=
}

await_server()
{
	wait "$SERVER_JOB" && SERVER_JOB=
}

client()
{
	[[ ! ${BESIDE_CLIENT-} ]] || $BESIDE_CLIENT &
	near timeout $((${SECONDS_EACH%.*} + PATIENCE)) \
		taskset "$(printf %x $((1 << NEAR_CPU)))" "$@" \
		>"$TMP/$CLIENT_OUT" 2>&1 </dev/null && wait $!
}

# after FILE KEY NEXT-KEY   prints the first value of NEXT-KEY after KEY in indented JSON
after()
{
	awk -v key="\"$2\":" -v next_key="\"$3\":" '$1 == key { found = 1 }
		found && $1 == next_key { print $2 + 0; exit }' "$TMP/$1"
}

# field FILE NAME   prints the last value of NAME=VALUE
field()
{
	grep -o "\b$2=[0-9.]*" "$TMP/$1" | sed -n '$s/.*=//p'
}

# calculate EXPRESSION
calculate()
{
	awk "BEGIN { printf \"%.3f\\n\", $1 }"
}

iperf3_from()
{
	server 5201 "$1" -s -1 -J -i 0 $3
	client "$1" -c "$TO" -i 0 -t "$SECONDS_EACH" $2 && await_server &&
		after $SERVER_OUT sum_received bits_per_second
}

by_iperf3()
{
	iperf3_from iperf3 "$@"
}

by_new_iperf3()
{
	iperf3_from "$PEERS/iperf3" "$@"
}

by_iperf()
{
	server 5001 iperf -s -P 1 -y C $2
	client iperf -c "$TO" -t "$SECONDS_EACH" $1 && await_server || return
	if [[ $1 == *bounceback* ]]; then
		sed -n 's/.* \([0-9]*\) rps$/\1/p' "$TMP/$CLIENT_OUT"
	else
		awk -F, 'NF > 8 { print $9; exit }' "$TMP/$SERVER_OUT"
	fi
}

by_nuttcp()
{
	server 5000 nuttcp -1 --nofork
	client nuttcp -fparse -T"$SECONDS_EACH" $1 "$TO" &&
		calculate "$(field $CLIENT_OUT rate_Mbps) * 1e6"
}

# Its server counts messages, but times nothing; the client's options begin "tp -m SIZE".
by_sockperf()
{
	local size messages

	server 11111 sockperf sr -i "$TO" $2
	client sockperf $1 -i "$TO" -t "$SECONDS_EACH" --dontwarmup || return
	if [[ $1 == pp* ]]; then
		grep 'Valid Duration' "$TMP/$CLIENT_OUT" >"$TMP/valid"
		calculate "$(field valid ReceivedMessages) / $(field valid RunTime)"
		return
	fi
	stop_server INT
	read -r _ _ size _ <<<"$1"
	messages=$(sed -n 's/.*Total \([0-9]*\) messages received.*/\1/p' "$TMP/$SERVER_OUT")
	calculate "8 * $size * $messages / $(sed -n 's/.*sent in \([0-9.]*\) sec/\1/p' \
		"$TMP/$CLIENT_OUT")"
}

# It wants an SCTP socket even when it is told not to use one.
by_netperfmeter()
{
	far modprobe -q sctp
	server 9001 netperfmeter 9000 -control-over-tcp -verbosity=0 $2
	client netperfmeter "$TO:9000" -control-over-tcp -verbosity=0 -scalar="$TMP/meter" \
		-runtime="$SECONDS_EACH" $1 &&
		awk '/total" "Received Byte Rate"/ { print 8 * $NF }' "$TMP/meter-passive"
}

by_netperf()
{
	server 12865 "$PEERS/netserver" -D -f
	client "$PEERS/netperf" -H "$TO" -l "$SECONDS_EACH" -P 0 -v 0 -f m $1 || return
	if [[ $1 == *SENDFILE* ]]; then
		calculate "$(head -n 1 "$TMP/$CLIENT_OUT") * 1e6"
	elif [[ $1 == *RR* ]]; then
		field $CLIENT_OUT TRANSACTION_RATE
	else
		calculate "8 * $(field $CLIENT_OUT REMOTE_BYTES_RECVD) / $(field $CLIENT_OUT ELAPSED_TIME)"
	fi
}

# The options begin with the name of one of its programs.
by_neper()
{
	local program=$PEERS/${1%% *} counter=$SERVER_OUT

	# Its server does not count connections.
	[[ $1 != tcp_crr* ]] || counter=$CLIENT_OUT
	server 12866 "$program" --nolog ${1#* } $2
	client "$program" --nolog -c -H "$TO" -l "$SECONDS_EACH" ${1#* } && await_server &&
		field $counter local_throughput
}

# The server's option is the engine of both ends.
by_sockgen()
{
	server 5301 "$FAR_SOCKGEN" serve --cpus "$FAR_CPU"
	client "$SOCKGEN" run "$TO" -J -i 0 -t "$SECONDS_EACH" --cpus "$NEAR_CPU" \
		--engine "${2:-kernel}" --peer-engine "${2:-kernel}" $1 || return
	if [[ $1 == *--rr* || $1 == *--crr* ]]; then
		after $CLIENT_OUT latency transactions_per_second
	else
		after $CLIENT_OUT receiver bits_per_second
	fi
}

# measure 'PROGRAM|CLIENT-OPTIONS|SERVER-OPTIONS'   prints the figure, or what went wrong
measure()
(
	IFS='|' read -r program client_options server_options <<<"$1"
	# The peers take only whole seconds.
	[[ $program =~ ^(sockgen|flows|pktgen) || $SECONDS_EACH != 0.* ]] || SECONDS_EACH=1
	rm -f "$TMP"/{$CLIENT_OUT,$SERVER_OUT}
	(
		trap 'stop_server; end_flows' EXIT
		"by_$program" "$client_options" "$server_options"
	) >"$TMP/figure" 2>&1
	grep -Ex '[0-9][0-9.e+]*' "$TMP/figure" && exit
	tail -n 8 "$TMP"/{figure,$CLIENT_OUT,$SERVER_OUT} 2>/dev/null
	exit 1
)

# have PROGRAM   at both ends
have()
{
	local file=$1

	case $1 in
	sockgen) return ;;
	pktgen) modprobe -qn pktgen && return ;;
	new_iperf3) file=${PEERS-/none}/iperf3 ;;
	netperf) file=${PEERS-/none}/netperf ;;
	neper) file=${PEERS-/none}/tcp_stream ;;
	esac
	command -v "$file" >/dev/null && far sh -c 'command -v "$1"' sh "$file" >/dev/null
}

# Sets HAVE.
describe_programs()
{
	local program missing=()

	HAVE=" flows"
	if [[ ${ACCEL-} == uml ]]; then
		HAVE+=" pktgen"
		echo "Only the contenders in the kernel run, since system calls are far dearer here"
		return
	fi
	for program in sockgen iperf3 iperf nuttcp sockperf netperfmeter pktgen new_iperf3 netperf neper; do
		if have $program; then
			HAVE+=" $program"
		else
			missing+=("$program")
		fi
	done
	for program in iperf3 ${PEERS:+"$PEERS/iperf3"}; do
		"$program" --version 2>/dev/null | sed -n "1s|^iperf \([^ ]*\).*|$program is \1|p"
	done | sed 's|^/.*/|new |'
	((!${#missing[@]})) || echo "Left out, since one end lacks them: ${missing[*]}"
}
