#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What is measured, with each program's best options, and what is aimed for.
#
# shellcheck disable=SC2034 # bench.sh uses these variables

WORKS=(tcp tcp-verify tcp-8192 tcp-64 udp-18 udp-1472 dccp rr-tcp rr-udp cpu-tcp cpu-udp)
WORKS+=(depth-tcp depth-udp crr mptcp sctp)

# Patterns for contenders' names.  Those that open no socket are compared with each other.
OURS='^sockgen'
NOT_PEERS='^sockgen|^user engine|^pktgen|^datapath'

# contender NAME PROGRAM[_WAY] [CLIENT-OPTIONS [SERVER-OPTIONS]]
contender()
{
	local program=${2%_alone}

	[[ "$HAVE " != *" ${program%_to_*} "* || ! $1 =~ ${ONLY:-.} ]] || CONTENDERS+=("$1|$2|$3|$4")
}

# engines SUFFIX OPTIONS   the user engine and the module, alike
engines()
{
	contender "user engine${1:+ $1}" sockgen "$2" user
	contender "sockgen${1:+ $1}" sockgen "$2"
	target 1 "the user engine" "^sockgen${1:+ $1}\$" "^user engine${1:+ $1}\$"
}

# target RATIO WHAT OURS OTHERS [EXCEPT]   the best that match OURS, to the best of OTHERS
# See table.awk for RATIO.
target()
{
	[[ ${NO_TARGETS-} ]] || TARGETS+=("target;$1;$2;$3;$4;$5")
}

COUNTS='-k REMOTE_BYTES_RECVD,ELAPSED_TIME'

work_tcp()
{
	TITLE="one stream, in bulk"
	contender iperf3 iperf3
	contender "iperf3 -Z -l 1M" iperf3 "-Z -l 1M"
	contender "new iperf3 -Z -l 1M --skip-rx-copy" new_iperf3 "-Z -l 1M --skip-rx-copy"
	contender "iperf 2" iperf "-l 1M" "-l 1M"
	contender nuttcp nuttcp -l1m
	contender "netperf TCP_SENDFILE" netperf "-t TCP_SENDFILE -- -m 1M -M 1M"
	contender "neper --skip-rx-copy" neper "tcp_stream -B 1048576 --skip-rx-copy"
	contender "neper -Z --skip-rx-copy" neper "tcp_stream -B 1048576 -Z --skip-rx-copy"
	engines
	target - "iperf3's default" $OURS '^iperf3$'
	target - "the best peer" $OURS . "$NOT_PEERS"
}

work_tcp_verify()
{
	TITLE="one stream in bulk, with every byte checked"
	engines pattern "--verify --payload pattern"
	engines unique "--verify --payload unique"
	target 0.5 "a payload that repeats" '^sockgen unique' '^sockgen pattern'
}

# small_sends SIZE TARGET
small_sends()
{
	TITLE="one stream, in sends of $1 bytes" UNIT="k sends/s" DIVISOR=$((8000 * $1))
	ITEM=send ITEM_SIZE=$((8 * $1))
	contender iperf3 iperf3 "-l $1"
	contender "new iperf3 --skip-rx-copy" new_iperf3 "-l $1 --skip-rx-copy"
	contender "iperf 2" iperf "-l $1" "-l 1M"
	contender nuttcp nuttcp "-l$1"
	contender sockperf sockperf "tp -m $1 --tcp" --tcp
	contender "netperf, corked" netperf "-t TCP_STREAM -- -m $1 -M 1M -C $COUNTS"
	contender "neper, corked" neper "tcp_stream -B $1 --skip-rx-copy" "-B 1048576"
	engines "" "-l $1"
	engines --cork "-l $1 --cork"
	[[ ! ${ICOUNT-} ]] || target "$2" "netperf, both corked" '^sockgen --cork' '^netperf'
	target - "the best peer" $OURS . "$NOT_PEERS"
}

work_tcp_8192()
{
	small_sends 8192 1.9
}

work_tcp_64()
{
	small_sends 64 1.5
}

datagrams()
{
	local udp="-u -l $1 -w 4M" frame="pkt_size $(($1 + 42))" best options datapath

	UNIT="k datagrams/s" DIVISOR=$((8000 * $1)) ITEM=datagram ITEM_SIZE=$((8 * $1))
	contender iperf3 iperf3 "$udp -b 0"
	# With --skip-rx-copy it takes several datagrams for one, and reports the rest as lost.
	contender "new iperf3 --gsro" new_iperf3 "$udp -b 0 --gsro"
	contender "iperf 2" iperf "$udp -b 1000G" "-u -w 4M"
	contender nuttcp nuttcp "-u -Ru -l$1 -w4m"
	contender sockperf sockperf "tp -m $1 --buffer-size $BUFFER" "--buffer-size $BUFFER"
	contender netperf netperf "-t UDP_STREAM -- -m $1 -s 4M -S 4M -n -N -R 1 $COUNTS"
	contender neper neper "udp_stream -B $1"
	engines "" "$udp"
	engines "--gso --gro" "$udp --gso auto --gro"
	for datapath in socket ip driver; do
		contender "datapath $datapath" flows "size=$1 datapath=$datapath" datapath=$datapath
	done
	[[ ! ${NIC-} ]] || contender "datapath driver, batch 256" flows \
		"size=$1 datapath=driver batch=256 copybreak=2k" datapath=driver

	# pktgen meets each datapath with the same kind of sink.
	if shares_skbs; then
		best=("clone_skb 1000,burst 32" "clone_skb 100000,burst 256")
	else
		best=("flag !SHARED")
	fi
	contender pktgen pktgen "$frame,${best[0]}"
	contender "pktgen to ip" pktgen "$frame,${best[0]}" datapath=ip
	for options in "${best[@]}"; do
		contender "pktgen to driver, ${options##*,}" pktgen "$frame,$options" datapath=driver
	done
	# At its best it leaves out the UDP checksum, which sockgen never does.
	[[ ! ${NIC-} ]] || contender "pktgen to driver, with checksums" pktgen \
		"$frame,flag UDPCSUM,${best[-1]}" datapath=driver
	target - "pktgen with checksums" '^datapath driver' 'with checksums'
	target "$([[ ${NIC-} ]] && echo 0.95 || echo -)" "pktgen, into driver sinks" \
		'^datapath driver' '^pktgen to driver'
	target - "pktgen, into ip sinks" '^datapath ip' '^pktgen to ip'
	target - "pktgen, into socket sinks" $OURS '^pktgen$'
	target - "the socket datapath" '^datapath ip' '^datapath socket'
	target - "iperf3" $OURS '^iperf3$'
	target - "the best peer" $OURS . "$NOT_PEERS"
	target - "the best peer, both without GSO" '^sockgen$' . "$NOT_PEERS|gsro"
}

work_udp_18()
{
	TITLE="64-byte frames"
	datagrams 18
}

work_udp_1472()
{
	TITLE="1,472-byte datagrams"
	datagrams 1472
}

work_dccp()
{
	TITLE="1,424-byte packets, CCID 2" ITEM=packet ITEM_SIZE=$((8 * 1424))
	[[ $DCCP ]] || return 0
	contender netperfmeter netperfmeter "-dccp const0:const1424:const0:const0"
	contender netperf netperf "-t omni -- -T dccp -d stream -m 1424 $COUNTS"
	engines "" "--protocol dccp -l 1424"
	target - "the best peer" $OURS . "$NOT_PEERS"
}

# round_trips PROTOCOL SOCKPERF-OPTION
round_trips()
{
	TITLE="round trips of 16 bytes" UNIT="round trips/s" DIVISOR=1 ITEM="round trip" ITEM_SIZE=1
	contender sockperf sockperf "pp -m 16 $2" "$2"
	contender "sockperf, spinning" sockperf "pp -m 16 --nonblocked $2" "--nonblocked $2"
	contender netperf netperf "-t ${1^^}_RR -- -r 16 -k TRANSACTION_RATE"
	contender neper neper "$1_rr -Q 16 -R 16"
	engines "" "--protocol $1 --rr -l 16"
	engines "spinning" "--protocol $1 --rr -l 16 --busy-poll"
	target - "the best peer" $OURS . "$NOT_PEERS"
	target - "the best peer, neither spinning" '^sockgen$' . "$NOT_PEERS|spinning"
}

work_rr_tcp()
{
	round_trips tcp --tcp
}

work_rr_udp()
{
	round_trips udp
}

# pipelined PROTOCOL
pipelined()
{
	local rr="--protocol $1 --rr -l 16"

	TITLE="pipelined round trips of 16 bytes" UNIT="round trips/s" DIVISOR=1
	ITEM="round trip" ITEM_SIZE=1
	contender "netperf, 16 outstanding" netperf \
		"-t ${1^^}_RR -- -r 16 -b 15 -D -k TRANSACTION_RATE"
	contender "sockgen depth 1" sockgen "$rr"
	engines "depth 16" "$rr --depth 16"
	target 4 "depth 1" '^sockgen depth 16' '^sockgen depth 1$'
	target - netperf '^sockgen depth 16' '^netperf'
}

work_depth_tcp()
{
	pipelined tcp
}

work_depth_udp()
{
	pipelined udp
}

work_crr()
{
	TITLE="connections with one round trip of 1 byte" UNIT="connections/s" DIVISOR=1
	ITEM=connection ITEM_SIZE=1
	contender netperf netperf "-t TCP_CRR -- -k TRANSACTION_RATE"
	contender neper neper "tcp_crr -F 1"
	contender "neper, 16 at once" neper "tcp_crr -F 16"
	engines "" --crr
	engines "16 at once" "--crr -P 16"
	target 1.3 netperf '^sockgen$' '^netperf'
	target 1.3 neper '^sockgen$' '^neper$'
	target 1.3 "neper, 16 at once" '^sockgen 16' '^neper, 16'
}

# has_protocol NAME   in the local module
has_protocol()
{
	grep -q "^protocols.* $1" "$ROOT/features"
}

work_mptcp()
{
	TITLE="one stream with one subflow, in bulk"
	has_protocol mptcp || return 0
	contender "new iperf3" new_iperf3 -m -m
	contender "new iperf3 -Z -l 1M --skip-rx-copy" new_iperf3 "-m -Z -l 1M --skip-rx-copy" -m
	engines "" "--protocol mptcp"
	target 1 iperf3 $OURS iperf3
}

work_sctp()
{
	TITLE="one association, in bulk, with buffers of 1 MiB"
	has_protocol sctp && near modprobe -q sctp && far modprobe -q sctp || return 0
	contender iperf3 iperf3 "--sctp -w 1M"
	contender "new iperf3" new_iperf3 "--sctp -w 1M"
	contender "new iperf3 -l 256k" new_iperf3 "--sctp -w 1M -l 256k"
	engines "" "--protocol sctp -w 1M"
	target 1 iperf3 $OURS iperf3
}

work_cpu_tcp()
{
	TITLE="the whole machine's CPU at 100 Mbit/s" UNIT="CPU s/GB"
	contender iperf3 iperf3 "-b 100M"
	contender "iperf3 -Z" iperf3 "-b 100M -Z"
	engines "" "-b 100M"
	target - iperf3 $OURS '^iperf3'
}

work_cpu_udp()
{
	TITLE="the whole machine's CPU at 100 Mbit/s of 1,472-byte datagrams" UNIT="CPU s/GB"
	contender iperf3 iperf3 "-u -l 1472 -w 4M -b 100M"
	engines "" "-u -l 1472 -w 4M -b 100M"
	contender "sockgen --gso" sockgen "-u -l 1472 -w 4M -b 100M --gso auto"
	target - iperf3 $OURS '^iperf3'
	target - "iperf3, without GSO" '^sockgen$' '^iperf3'
}

# load_work WORK   sets TITLE, UNIT, DIVISOR, CONTENDERS and TARGETS; fails if there is none.
# Instructions are given for each ITEM, which is ITEM_SIZE of what the programs count.
load_work()
{
	UNIT=Mbit/s DIVISOR=1000000 ITEM=MB ITEM_SIZE=8000000 ALWAYS_BUSY='' CONTENDERS=() TARGETS=()
	"work_${1//-/_}"
	((${#CONTENDERS[@]})) && return
	printf '\n%s: left out, since no contender can run it here\n' "$1"
	return 1
}
