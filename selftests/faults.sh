#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Every allocation fails in turn; see faults.c.  kmemleak judges what is left.
#
# suite: all

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

DEBUG=/sys/kernel/debug
ADDRESS=127.0.0.1:5001

declare -A SCENES=(
	[tcp]="rx:verify=1 rx:streams=2 tx:streams=2 tx:count=4"
	[file]="rx:zerocopy=off tx:file=$PEER tx:count=4"
	[udp]="rx:protocol=udp rx:verify=1 tx:protocol=udp tx:count=4"
	[ip]="rx:protocol=udp rx:datapath=ip tx:protocol=udp tx:datapath=ip tx:count=4"
	[driver]="rx:protocol=udp rx:datapath=driver tx:protocol=udp tx:datapath=driver tx:count=4"
	[dccp]="rx:protocol=dccp tx:protocol=dccp tx:count=4"
	[mptcp]="rx:protocol=mptcp rx:verify=1 tx:protocol=mptcp tx:count=4"
	[sctp]="rx:protocol=sctp rx:verify=1 tx:protocol=sctp tx:count=4"
	[round_trips]="rx:role=reply rx:size=1000 tx:role=request tx:count=4"
	[pipelined]="rx:role=reply rx:size=1000 rx:depth=3 tx:role=request tx:count=4 tx:depth=3"
	[reconnect]="rx:role=reply rx:size=1000 rx:reconnect=1 tx:role=request tx:count=4 tx:reconnect=1"
)

# knobs INJECTOR FILE=VALUE...
knobs()
{
	local pair

	for pair in "${@:2}"; do
		echo "${pair#*=}" >"$DEBUG/$1/${pair%%=*}" || fail "cannot set $1 $pair"
	done
}

disarm()
{
	local injector

	for injector in failslab fail_page_alloc; do
		knobs $injector probability=0 require-start=0 require-end=0xffffffffffffffff \
			reject-start=0 reject-end=0
	done
	echo "<4>faults.sh: end" >/dev/kmsg
}

# spare INJECTOR FUNCTION   nothing fails under that function of DCCP's
spare()
{
	local bounds

	mapfile -t bounds < <(functions_of dccp | grep -A1 " $2$")
	is "bounds of $2" ${#bounds[@]} 2
	knobs "$1" reject-start="${bounds[0]% *}" reject-end="${bounds[1]% *}"
}

# tcp_send_fin() does not try again, so a socket whose last packet could not be
# allocated stays, whoever closed it, and its peer waits for it.  Neither has an inode.
has_closed_every_socket()
{
	ss -N "$A" -Htdaneo exclude time-wait >"$TMP/left"
	[[ $(inside "$A" head -n 1 /proc/net/sockstat) == \
		"sockets: used $(grep -v timewait "$TMP/left" | grep -c ' ino:0 ')" ]]
}

# in_turn INJECTOR SCENE LEAST-FAILURES
in_turn()
{
	local settings

	[[ -e $DEBUG/failslab/require-start && -d $DEBUG/fail_page_alloc ]] ||
		skip "this kernel has no fault injection"
	need_disruption
	need "$2"
	trap 'end_jobs; disarm' EXIT
	# vm/run.sh looks for these marks.
	echo "<4>faults.sh: begin" >/dev/kmsg
	knobs failslab verbose=0 ignore-gfp-wait=N
	knobs fail_page_alloc verbose=0 ignore-gfp-wait=N ignore-gfp-highmem=N min-order=0
	if [[ $1 != fail-nth ]]; then
		# Without its packet this sets no timer, and the stack leaks the socket for good.
		[[ $2 != dccp ]] || spare "$1" dccp_send_close
		find_module_code
		knobs "$1" times=0 require-start="$CODE_START" require-end="$CODE_END" probability=100
	fi
	read -ra settings <<<"${SCENES[$2]}"
	inside "$A" "$HERE/faults" "test$$-" "$1" 4000 rx:role=sink rx:listen=$ADDRESS \
		tx:connect=$ADDRESS tx:size=1000 "${settings[@]}" >"$TMP/outcome" || fail "see above"
	load faults "$TMP/outcome"
	note "$(xargs <"$TMP/outcome")"
	expect faults failures="$3.."
	(eventually has_closed_every_socket) || fail "left: $(<"$TMP/left")"
	[[ ! -s $TMP/left ]] || note "closed, but waiting: $(awk '{ print $2 }' "$TMP/left" | sort | uniq -c | xargs)"
	nothing_is_reserved_after_removal
}

cases=()
for scene in tcp file udp ip driver dccp mptcp sctp round_trips pipelined reconnect; do
	cases+=("in_turn fail-nth $scene 100" "in_turn failslab $scene 30" "in_turn fail_page_alloc $scene 1")
done
run_cases "${cases[@]}"
