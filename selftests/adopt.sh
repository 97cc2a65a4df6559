#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Sockets that the writer hands over: fds and owner_fd.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# in_shell NAMESPACE [PREFIX...] -- SCRIPT   a shell in f's directory, with descriptors of its own
in_shell()
{
	dir f
	inside "$1" "${@:2:$#-3}" bash -ec "cd $DIR; ${!#}" || fail "failed: ${!#}: $(<"$DIR/write_error")"
}

# refuses KIND SCRIPT EXPLANATION-PART   where descriptor 8 is a socket of that kind
refuses()
{
	in_shell "$A" "$PEER" give "$1" -- "! { $2; } 2>/dev/null || exit 1"
	get f write_error
	contains "write_error for $1" "$VALUE" "$3"
	put f fds=none
}

# The flow is in B, and its sockets in A.
connected_sockets()
{
	start rx "$B" protocol="$1" role=sink listen=:5001 streams=3 verify=1
	flow f "$B" protocol="$1" count=300 size=1000
	in_shell "$A" -- "exec 3<>/dev/$1/$B4/5001 4<>/dev/$1/$B4/5001 5<>/dev/$1/$B4/5001
		echo 3 4 >fds; echo 5 >fds"
	get f fds
	is fds "$VALUE" "3 4 5"
	put f control=start
	finish f rx
	expect f streams=3 bytes=300000 device=a0
	expect rx streams=3 bytes=300000 corrupt=0
	get f fds
	is "fds after the run" "$VALUE" none
}

options_do_not_cost_the_mtu()
{
	flow f "$A" protocol=udp count=1 tos=0x10 mark=1
	in_shell "$A" -- "exec 3<>/dev/udp/$B4/5001; echo 3 >fds; echo start >control"
	finish f
	expect f size=1472
}

the_owner_goes_on_using_its_socket()
{
	spawn socat "$B" socat -u TCP-LISTEN:5001 "CREATE:$TMP/got"
	eventually listening "$B" tcp 5001
	flow f "$A" bytes=5
	in_shell "$A" -- "exec 3<>/dev/tcp/$B4/5001; printf before >&3; echo 3 >fds; echo start >control
		$SOCKGEN wait \$PWD; printf after >&3"
	wait "$PID"
	is "what the peer got" "$(<"$TMP/got")" 'before !"#'\$after
	finish f
	expect f bytes=5 acked_bytes=5
}

both_ways_on_one_socket()
{
	spawn socat "$B" socat TCP-LISTEN:5001 EXEC:cat
	eventually listening "$B" tcp 5001
	flow back "$A" role=sink bytes=1M verify=1
	flow f "$A" bytes=1M
	in_shell "$A" -- "exec 3<>/dev/tcp/$B4/5001; echo 3 >fds; echo 3 >../test$$-back/fds"
	put f control=start
	put back control=start
	finish f back
	expect back bytes=1048576 corrupt=0
}

# a_listener PROTOCOL KIND
a_listener()
{
	flow f "$B" protocol="$1" role=sink streams=2
	in_shell "$B" "$PEER" give "$2" -- 'echo 8 >fds; echo start >control'
	start tx "$A" protocol="$1" connect=$B4:5001 streams=2 count=20 size=100
	finish tx f
	expect f bytes=2000 streams=2 local_port=5001
}

wrong_descriptors()
{
	flow f "$A"
	refuses tcp 'echo 77 >fds' 'descriptor 77 is not open'
	refuses tcp 'echo 0 >fds' 'descriptor 0 is not a socket'
	refuses tcp 'echo 8x >fds' 'not a descriptor number'
	refuses tcp 'echo 8 8 >fds' already
	refuses raw 'echo 8 >fds' 'not a TCP, UDP, DCCP, MPTCP or SCTP socket'
	refuses pair 'echo 8 >fds' 'not a TCP, UDP, DCCP, MPTCP or SCTP socket'
	refuses tcp 'echo 8 >fds && echo start >control' 'not connected'
	refuses udp-bound 'echo 8 >fds && echo start >control' 'a udp socket, but protocol is tcp'
	refuses tcp-listener "echo 8 >fds && echo $B4:1 >connect && echo start >control" \
		'connect cannot be applied'
	refuses tcp 'echo 8 >owner_fd' socketpair
	refuses dgram-pair 'echo 8 >owner_fd' socketpair
	refuses pair 'exec 9>&-; echo 8 >owner_fd' socketpair
}

a_refused_write_adds_nothing()
{
	flow f "$A"
	in_shell "$A" "$PEER" give tcp -- "exec 3<>/dev/udp/$B4/1; echo 3 >fds; echo 8 77 2>/dev/null >fds || true"
	get f fds
	is fds "$VALUE" 3
}

the_owner_hears_each_state()
{
	start rx "$B" role=sink listen=:5001
	flow f "$A" connect=$B4:5001 duration=300ms rate=1M
	# shellcheck disable=SC2016 # for the inner shell
	in_shell "$A" "$PEER" give pair -- 'echo 8 >owner_fd; exec 8>&-; echo start >control
		until [[ $heard == *5 ]]; do read -rN1 -t30 -u9 byte; heard+=$byte; done
		[[ $heard =~ ^234?5$ ]] || { echo "heard $heard"; exit 1; }'
}

the_flow_stops_with_its_owner()
{
	start rx "$B" protocol=udp role=sink listen=:5001
	flow f "$A" protocol=udp connect=$B4:5001 duration=forever rate=1M
	spawn owner "$A" "$PEER" give pair bash -c \
		"cd $DIR; echo 8 >owner_fd; echo start >control; exec sleep 100 8>&-"
	eventually has_reached rx datagrams 5
	kill -KILL "$PID"
	promptly 1000 finish f
	finish rx
	expect f end_reason=owner_closed datagrams="${S[rx.datagrams]}"
	get f owner_fd
	is owner_fd "$VALUE" none
}

# To close it would otherwise wait a minute for the data to be acknowledged.
a_linger_time_is_not_waited_out()
{
	flow f "$A"
	spawn peer "$B" "$PEER" tcp listen 0.0.0.0 5001 hold
	eventually grep -qs ready "$TMP/peer.err"
	rules "$B" 'ip length > 500 drop'
	inside "$A" socat TCP:$B4:5001,linger=60 SYSTEM:"printf %1000s; echo 0 >$DIR/fds",nofork
	get f fds
	is fds "$VALUE" 0
	promptly 1000 put f fds=none
}

run_cases "connected_sockets tcp" "connected_sockets udp" the_owner_goes_on_using_its_socket \
	both_ways_on_one_socket "a_listener tcp tcp-listener" "a_listener udp udp-bound" \
	wrong_descriptors a_refused_write_adds_nothing the_owner_hears_each_state \
	the_flow_stops_with_its_owner options_do_not_cost_the_mtu a_linger_time_is_not_waited_out
