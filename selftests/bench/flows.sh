#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The contenders that live in the kernel: the module, driven through configfs so
# that only its own time is measured, and pktgen.
#
# shellcheck disable=SC2034 # the other files use these variables
# shellcheck disable=SC2016 # for other shells
# shellcheck disable=SC2086 # the settings are lists

FLOW=$ROOT/bench$$
PORT=5001

# begin near|far FILE=VALUE...   makes that end's flow, but does not start it
begin()
{
	"$1" sh -ec 'mkdir "$0"; for pair; do echo "${pair#*=}" >"$0/${pair%%=*}"; done' \
		"$FLOW-$1" "${@:2}" || fail "cannot set up the $1 flow: ${*:2}"
}

# read_stats near|far   into S
read_stats()
{
	"$1" cat "$FLOW-$1/stats" >"$TMP/stats" && load "$1" "$TMP/stats"
}

has_ended()
{
	read_stats "$1"
	[[ ${S[$1.state]} != failed ]] || fail "the $1 flow: $("$1" cat "$FLOW-$1/error")"
	[[ ${S[$1.state]} == "done" ]]
}

end_flows()
{
	near rmdir "$FLOW-near"
	far rmdir "$FLOW-far"
} 2>/dev/null

# doze SECONDS   unlike sleep, this starts no program on a CPU that is being measured
doze()
{
	[[ -p $TMP/never ]] || mkfifo "$TMP/never"
	read -rt "$1" <>"$TMP/never" || true
}

# ran_as_asked near|far SETTING...   so that no contender stands in for another
ran_as_asked()
{
	local asked=" ${*:2} "

	[[ ! $asked =~ datapath=(ip|driver) ]] ||
		is "the $1 flow's datapath" "${S[$1.datapath]-}" "${BASH_REMATCH[1]}"
	[[ $asked != *' copybreak=0 '* ]] || expect "$1" zerocopy_bytes=1..
	[[ $asked != *' datapath=driver zerocopy=off '* ]] ||
		expect "$1" skbs_built="${S[$1.datagrams]}.."
}

# run_pktgen DEVICE SETTING... [OPTION,OPTION...]   for SECONDS_EACH; sets SENT and SENT_PER_SECOND
# Its thread takes up to a tenth of a second to start.  No program starts or ends while it runs.
run_pktgen()
{
	local options

	IFS=, read -ra options <<<"${*: -1}"
	modprobe -q pktgen
	client bash -ec 'cd /proc/net/pktgen
		echo "add_device $2" >"$0"
		trap "echo rem_device_all >$0" EXIT
		for setting in "count 0" "flag NO_TIMESTAMP" "${@:3}"; do
			echo "$setting" >"$2"
		done
		exec 9<> <(:)
		echo start >pgctrl &
		read -rt "$1" -u 9 || echo stop >pgctrl
		wait $!
		cat "$2"' "kpktgend_$NEAR_CPU" "$(calculate "$SECONDS_EACH + 0.1")" "${@:1:$#-1}" \
		udp_dst_m{in,ax}" $PORT" "${options[@]}" || fail "pktgen failed"
	[[ $(<"$TMP/$CLIENT_OUT") =~ usec,\ ([0-9]+)\ .*\ ([0-9]+)pps ]] || fail "pktgen gave no result"
	SENT=${BASH_REMATCH[1]} SENT_PER_SECOND=${BASH_REMATCH[2]}
}

# far_sink SETTING...
far_sink()
{
	begin far protocol=udp role=sink listen="$TO:$PORT" rcvbuf=$BUFFER cpus="$FAR_CPU" "$@" \
		control=start
}

# far_rate SETTING...   prints the bits a second that came, once that sink has ended
far_rate()
{
	eventually has_ended far
	ran_as_asked far "$@"
	calculate "8e9 * ${S[far.bytes]} / ${S[far.elapsed_ns]}"
}

# UDP, by the settings of the sender and of the sink
by_flows()
{
	far_sink $2
	begin near protocol=udp connect="$TO:$PORT" sndbuf=$BUFFER cpus="$NEAR_CPU" \
		duration="$SECONDS_EACH" $1
	client sh -c 'echo start >"$0/control" && sleep "$1"' "$FLOW-near" "$SECONDS_EACH" ||
		fail "the sender did not run"
	eventually has_ended near
	ran_as_asked near $1
	far_rate $2
}

# pktgen into sockgen's sink.  That reads no header, since clone_skb and burst repeat them.
by_pktgen()
{
	local neighbour source

	far_sink header=none idle_timeout=300ms $2
	# It knows no routes and asks for no addresses.
	[[ $(near ip route get "$TO") =~ (via\ ([0-9.]+).*)?src\ ([0-9.]+) ]] || return
	source=${BASH_REMATCH[3]}
	read -r _ _ neighbour _ < <(near ip neighbor show "${BASH_REMATCH[2]:-$TO}" dev "$DEVICE")
	run_pktgen "$DEVICE" "dst $TO" "dst_mac $neighbour" src_m{in,ax}" $source" "$1"
	far_rate $2
}

# Whether the near device lets pktgen send one skb many times
shares_skbs()
{
	[[ $HAVE == *pktgen* ]] && modprobe -q pktgen && near sh -c 'cd /proc/net/pktgen
		echo "add_device $0" >kpktgend_0
		trap "echo rem_device_all >kpktgend_0" EXIT
		echo "clone_skb 1" >"$0"' "$DEVICE" 2>/dev/null
}
