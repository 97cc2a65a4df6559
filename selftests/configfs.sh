#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The files of a flow: what they take, what they refuse, and who may write.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# reads_back FILE=WRITTEN SHOWN
reads_back()
{
	put f "$1"
	get f "${1%%=*}"
	is "$1" "$VALUE" "$2"
}

defaults()
{
	local pair

	flow f "$A"
	for pair in protocol=tcp role=send connect=none size=auto duration=auto rate=0 \
		idle_timeout=10s streams=1 persist=0 zerocopy=auto gso=off gro=off header=pktgen \
		first_sequence=1 payload=pattern verify=0 fds=none state=idle error= write_error=; do
		get f "${pair%=*}"
		is "${pair%=*}" "$VALUE" "${pair#*=}"
	done
	sample f
	expect f state=idle bytes=absent
}

values_as_people_write_them()
{
	flow f "$A"
	reads_back size=64k 65536
	reads_back 'size= 1.5 MiB ' 1572864
	reads_back 'size=16 - 1k, 9000' 16-1024,9000:1
	reads_back count=10k 10000
	reads_back bytes=5T 5497558138880
	reads_back rate=100Mbit/s 100000000
	reads_back rate=34.4G 34400000000
	reads_back rate=10MB/s 80000000
	reads_back rate=10kpps 10000pps
	reads_back duration=2m 120s
	reads_back duration=0.25 250ms
	reads_back duration=forever forever
	reads_back $'protocol=UDP\r' udp
	reads_back tos=0x10 16
	reads_back verify=yes 1
	reads_back listen=5001 :5001
	reads_back 'connect=[2001:DB8:0::1]:80' '[2001:db8::1]:80'
	reads_back 'connect=[fe80::1%a0]:80' '[fe80::1%a0]:80'
	reads_back connect= none
}

every_setting_can_be_written_back()
{
	local file before

	flow f "$A" rate=3kpps duration=1500us bind=$A4 cpus=0 gso=7 congestion=reno
	for file in "$DIR"/*; do
		file=${file##*/}
		[[ ! $file =~ ^(control|state|error|write_error|stats|stream_stats|histogram|size_stats)$ ]] || continue
		get f "$file"
		before=$VALUE
		reads_back "$file=$before" "$before"
	done
}

# keeps FILE=VALUE STRERROR EXPLANATION-PART
keeps()
{
	local before

	get f "${1%%=*}"
	before=$VALUE
	refused f "$@"
	get f "${1%%=*}"
	is "after $1" "$VALUE" "$before"
}

refusals_keep_the_old_value()
{
	flow f "$A" size=1000 rate=1M connect=$B4:1 cpus=0
	keeps protocol=quic 'Invalid argument' 'tcp, udp, dccp, mptcp, sctp'
	keeps size=0 'out of range' '1 to 16777216'
	keeps size=17M 'out of range' '1 to 16777216'
	keeps rate= 'Invalid argument' empty
	keeps size=-5 'Invalid argument' 'not a size'
	keeps size=1,000 'Invalid argument' comma
	keeps rate=1Mx 'Invalid argument' "'1Mx' is not a rate"
	keeps bytes=99999999999999999999 'out of range' 'too large'
	keeps streams=65537 'out of range' 65536
	keeps connect=far-host:1 'Invalid argument' 'not a numeric address'
	keeps connect=$B4 'Invalid argument' 'no port'
	keeps connect=$B4:65536 'out of range' 65535
	keeps connect=192.0.2.256:1 'Invalid argument' 'not a numeric address'
	keeps cpus=1-0 'Invalid argument' 'CPU list'
	keeps cpus=0,9999 'No such device or address' 'CPU 9999'
	keeps device=a-name-that-is-too-long 'Invalid argument' '15 characters'
	keeps "size=$(printf %0300d 1)" 'too long' '255 characters'
	printf %05000d 1 >"$TMP/long"
	dd if="$TMP/long" of="$DIR/fds" bs=5000 2>/dev/null && fail "5,000 bytes were accepted"
	get f write_error
	contains "write_error for 5,000 bytes" "$VALUE" 'at most 4094'
	keeps $'size=1\e[2J' 'Invalid argument' '1?[2J'
	refused f control=go 'Invalid argument' 'start, stop'
	put f size=1
	get f write_error
	is "write_error after a good write" "$VALUE" ""
}

# cannot_start STRERROR EXPLANATION-PART SETTING...
cannot_start()
{
	flow f "$A" "${@:3}"
	refused f control=start "$1" "$2"
	is_in f idle || fail "a refused start left the flow $VALUE"
	remove f
}

start_checks_the_whole_setup()
{
	local to=connect=$B4:5001

	cannot_start 'Destination address required' 'connect, listen and fds'
	cannot_start 'Invalid argument' both $to listen=:1
	cannot_start 'Invalid argument' 'nodelay does not apply to udp' $to nodelay=1 protocol=udp
	cannot_start 'Invalid argument' '16-byte header' $to protocol=udp size=15
	cannot_start 'Invalid argument' '16-byte header' $to protocol=udp bytes=15
	cannot_start 'Message too long' 65507 $to protocol=udp size=65508
	cannot_start 'Invalid argument' scope 'connect=[fe80::2]:5001'
	cannot_start 'No such device' nowhere 'connect=[fe80::2%nowhere]:5001'
	cannot_start 'No such device' 'device to nowhere' $to device=nowhere
	cannot_start 'No such file' 'congestion to nothing' $to congestion=nothing
	cannot_start 'unreachable' '198.51.100.1:5001 (tcp)' connect=198.51.100.1:5001
	cannot_start 'Cannot assign' "$B4:5001" role=sink listen=$B4:5001
	cannot_start 'Invalid argument' multicast connect=239.0.0.1:5001
	cannot_start 'Invalid argument' families $to "bind=$A6"
}

port_in_use()
{
	start rx "$B" protocol="$1" role=sink listen=:5001
	flow f "$B" protocol="$1" role=sink listen=:5001
	refused f control=start 'already in use' ":5001 ($1)"
}

settings_are_busy_while_it_runs()
{
	start rx "$B" role=sink listen=:0
	sample rx
	expect rx state=listening local_port=1024..65535
	listening "$B" tcp "${S[rx.local_port]}" || fail "ss does not see the listener"
	refused rx size=1 busy listening
	refused rx fds=0 busy listening
	refused rx control=start busy listening
	put rx control=stop size=1
}

a_refused_start_keeps_the_last_results()
{
	transfer tcp bytes=1000
	put tx device=nowhere
	refused tx control=start 'No such device' nowhere
	sample tx
	expect tx state=done bytes=1000
}

# denied COMMAND-PREFIX...
denied()
{
	dir f
	"$@" sh -c "echo start >$DIR/control" 2>/dev/null && fail "start was allowed by: $*"
	"$@" sh -c "echo 7 >$DIR/size" 2>/dev/null && fail "a setting was allowed by: $*"
	"$@" mkdir "$DIR-2" 2>/dev/null && fail "mkdir was allowed by: $*"
	get f write_error
	contains write_error "$VALUE" CAP_NET_ADMIN
	is_in f idle || fail "the flow is $VALUE"
}

only_cap_net_admin_may_write()
{
	flow f "$A" protocol=udp connect=$B4:5001 count=1
	chmod 666 "$DIR/control" "$DIR/size"
	denied setpriv --bounding-set=-net_admin --inh-caps=-net_admin
	denied setpriv --reuid=65534
	denied unshare --user --map-root-user
	put f control=start
}

features()
{
	load module $ROOT/features
	contains protocols "${S[module.protocols]}" 'tcp udp'
	contains zerocopy_send "${S[module.zerocopy_send]}" tcp
	expect module max_streams=65536
}

run_cases defaults values_as_people_write_them every_setting_can_be_written_back \
	refusals_keep_the_old_value start_checks_the_whole_setup "port_in_use tcp" \
	"port_in_use udp" settings_are_busy_while_it_runs a_refused_start_keeps_the_last_results \
	only_cap_net_admin_may_write features
