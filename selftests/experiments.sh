#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The commands of Documentation/experiments.rst, as they are written there.  They
# run in A; "remote" is B, and a guest has no Python, so host/report.sh draws the pages.
#
# suite: all
# tests: the tool
# nics: virtio_net

# shellcheck source=lib_bottleneck.sh
. "$(dirname "$0")/lib_bottleneck.sh"

PAGE=$HERE/../Documentation/experiments.rst
# Added to each command that measures, since the last of an option wins
export SHORTLY='-t 0.3'

stand_ins()
{
	cat >"$TMP/ssh" <<-END
		#!/bin/bash
		while [ "\${1#-}" != "\$1" ]; do shift; done
		case \$1 in local) set -- $A "\$@" ;; remote) set -- $B "\$@" ;; router) set -- $R "\$@" ;; esac
		namespace=\$1
		shift 2
		exec nsenter --net=/run/netns/\$namespace "\$@"
	END
	cat >"$TMP/sockgen" <<-END
		#!/bin/bash
		case \$1 in run | send | matrix | compare) exec $SOCKGEN "\$@" \$SHORTLY ;; esac
		exec $SOCKGEN "\$@"
	END
	chmod +x "$TMP/ssh" "$TMP/sockgen"
	PATH=$TMP:$PATH
	cd "$TMP" || exit
}

# next [STATUS [MESSAGE-PART]]   runs the section's next command
next()
{
	local command=${COMMANDS[0]:?the section has no more commands}

	COMMANDS=("${COMMANDS[@]:1}")
	if [[ $command == *'&' ]]; then
		spawn background "$A" bash -c "exec ${command%&}"
	else
		exits "${1:-0}" "$2" inside "$A" bash -ec "cd ${FOLDER:-.}; $command"
	fi
}

# The files are read before Python is looked for.
next_report()
{
	local -x SOCKGEN_PYTHON=/nonexistent

	next 4
}

# section HEADING-START CASE
section()
{
	[[ -e $PAGE ]] || skip "the documentation is not here"
	mapfile -t COMMANDS < <(awk -v wanted="$1" '/^===/ { inside = index(last, wanted) == 1 }
		inside && sub(/^ +\$ /, "") { print } { last = $0 }' "$PAGE")
	stand_ins
	"$2"
	is "commands that were not run" "${COMMANDS[*]}" ''
}

# shows PATTERN   in a line of the last command's output
shows()
{
	grep -qE -- "$1" "$TMP/command.out" || fail "no line has '$1' in: $(<"$TMP/command.out")"
}

# fast_ethernet DUPLEX
fast_ethernet()
{
	use_nic virtio_net
	inside "$A" ethtool -s a0 speed 100 duplex "$1"
}

against_the_ceiling()
{
	fast_ethernet full
	shape "$A" a0 tbf rate 20mbit burst 32k latency 100ms
	SHORTLY+=' --repeat 2'
	next
	printed 'median of 2 runs' '94.1 Mbit/s (11493 KiB/s)' 'share of the ceiling'
	SHORTLY='-t 0.3 -b 1kpps'
	next
	shows '^  frame_size +received +of ceiling +datagrams/s'
	is ceilings "$(jq -c '[.summary[].ceiling_bits_per_second.median | floor]' frames.json)" \
		'[21428571,87593984,95708712]'
	SHORTLY='-t 0.3 -b 100pps'
	next
	printed 'Highest rate without loss'
	next
	printed 'datapath driver at the sender bypassed' 'datapath driver at the receiver bypassed'
	SHORTLY+=' --repeat 1'
	next
	shows '^  driver +[0-9]+ +[0-9]+ '
}

half_duplex()
{
	fast_ethernet half
	rules "$B" 'meta length > 1000 tcp dport 5302 numgen inc mod 10 0 drop'
	netem delay 10ms
	# The firewall stands in for collisions, so it must not be seen.
	SHORTLY='-t 2 --drop-reasons off'
	next
	printed 'limit: half-duplex' 'a0 at the sender is half duplex'
}

# A slower shaper stands in for the worse driver, and an offload changes with it.
a_router_changes()
{
	through_a_router
	SHORTLY='-t 0.7 -i 0 -w 32k --repeat 4'
	shape $R r1 tbf rate 4mbit burst 8k latency 200ms
	next
	shape $R r1 tbf rate 200kbit burst 4k latency 2s
	offloads $R r1 tso off
	SHORTLY='-n 20k -i 0 --repeat 4'
	next
	next 3 'regression: local -> ssh:remote: received -'
	shows '^  observed ssh:router r1 +tx-tcp-segmentation +on +off$'
	shows '^  observed ssh:router r1 +shaped to +4.00 Mbit/s +200 kbit/s$'
}

a_file_from_a_slow_disk()
{
	slow_disk
	ln -s /dev/nullb0 big.iso
	SHORTLY='-n 500k -i 0'
	next
	is "runs that the file limited" "$(grep '^local ->.*received' "$TMP/command.out" |
		grep -n source-file | cut -d: -f1)" 1
}

# All that is written fits the send buffer.
a_short_run()
{
	netem rate 1mbit
	SHORTLY='-w 100k'
	next
	shows '^  bytes +([0-9]+) +\1$'
	shows '^  Mbit/s per real second +0\.[0-9]+ +[01]\.[0-9]+$'
}

labelled_drivers()
{
	through_a_router
	rules "$B" 'udp length > 4000 numgen inc mod 10 0 counter name dropped drop'
	SHORTLY='-k 50 -b 10M -i 0'
	next && next && next && next
	next_report
	counter "$B" dropped
	exits 0 '' sockgen report --csv ./*-*.json
	is "labels of the UDP runs" "$(grep '"udp"' "$TMP/command.out" | grep -oE '"(old|new)","(old|new)"' |
		tr -d '"' | xargs)" 'new,new new,old old,new old,old'
	is "lost, and accounted for" "$(jq -sc '[.[].runs[1].directions[0]] |
		[(map(.receiver.lost) | add), (map(.losses[]) | add)]' ./*-*.json)" "[$PACKETS,$PACKETS]"
	next
	is cells "$(grep -E '^  ssh:' "$TMP/command.out" | grep -o 'bit/s' | wc -l)" 6
}

loopback()
{
	next
	eventually listening "$A" tcp 5301
	next 0 'over loopback'
	shows 'round trips.* p50 .* p99.9 '
	next 0 'over loopback'
	shows 'bit/s received'
	next_report
}

a_discard_port()
{
	fast_ethernet half
	rules "$B" 'udp dport 9 udp length 8200 counter name seen drop'
	spawn discard "$B" socat -u TCP-LISTEN:9 CREATE:"$TMP/discarded"
	eventually listening "$B" tcp 9
	SHORTLY='-k 20 -b 5M'
	next
	printed 'offered 163840 bytes' 'a0: virtio_net' 'half duplex' '(11699 KiB/s)' CPU
	counter "$B" seen
	is datagrams "$PACKETS" 20
	next
	printed 'acknowledged 163840 bytes'
	ended "$PID" 0
	is discarded "$(wc -c <"$TMP/discarded")" 163840
}

three_protocols()
{
	dccp_path
	SHORTLY='-k 100 -b 5M'
	next
	is rows "$(grep -oE '^  (dccp|udp|tcp) +[0-9.]+ .bit/s' "$TMP/command.out" | cut -c3-6 | xargs)" \
		'dccp udp tcp'
	is CCID "$(jq .runs[0].directions[0].sender.ccid protocols.json)" 3
	next_report
	eventually no_tool_flows
}

load_and_thresholds()
{
	[[ ! -e $ROOT/load ]] || skip "there is a flow named load"
	trap 'end_jobs; rmdir $ROOT/load 2>/dev/null' EXIT
	rules "$B" 'udp dport 9 counter name seen drop'
	next
	FOLDER=$ROOT
	next && next
	SHORTLY='-t 1'
	next
	printed $'\nok 2 min-rate to ssh:remote'
	next
	printed $'\nok 2 max-p99 to ssh:remote'
	is "the load" "$(<$ROOT/load/state)" running
	next
	counter "$B" seen
	within "its datagrams" "$PACKETS" 50 100000
}

under_load_and_pipelined()
{
	SHORTLY='-t 1 -O 0.3 --load rate=1M'
	next
	shows 'added delay [-+].*, load .*bit/s out'
	next
	shows '^  fq_codel +[-+][0-9]'
	netem delay 20ms
	SHORTLY='-t 0.3'
	next
	shows '^  16 +[0-9]{3} '
	next
	shows ': (29|30) round trips'
}

connection_rate()
{
	SHORTLY='-k 20'
	next
	shows '[0-9]+ connections/s, 0 failed'
	is "the stack's count, with the connection that brings the cookie" "$(snmp "$A" Tcp ActiveOpens)" 21
	next
	shows '^  16 +[0-9]+ '
}

other_transports()
{
	need mptcp
	need sctp
	SHORTLY='-n 200k'
	next
	shows '^  subflow .* 200 KiB \(100%\)'
	next
	is rows "$(grep -oE '^  (tcp|mptcp|sctp) +[0-9.]+ .bit/s' "$TMP/command.out" | awk '{ print $1 }' |
		xargs)" 'tcp mptcp sctp'
}

dccp_under_netem()
{
	need dccp
	through_a_router
	configure $R <<<$'link set r1 down\nlink set r1 name eth1 up'
	next
	SHORTLY='-t 2'
	next
	is "runs, and whether they have the path's RTT over time" "$(jq -c '[.runs[] | [.sweep.protocol,
		.sweep.dccp_ccid, any(.directions[0].intervals[].sender.rtt_ns; . >= 40e6)]]' netem.json)" \
		'[["dccp","2",false],["dccp","3",true],["tcp",null,true]]'
	next
	next_report
}

SECTIONS=('section 1. against_the_ceiling' 'section 2. half_duplex' 'section 3. a_router_changes'
	'section 4. a_file_from_a_slow_disk' 'section 5. a_short_run' 'section 6. labelled_drivers'
	'section 7. loopback' 'section 8. a_discard_port' 'section 9. three_protocols'
	'section 10. load_and_thresholds' 'section Latency under_load_and_pipelined'
	'section Connection connection_rate' 'section MPTCP other_transports'
	'section Worked dccp_under_netem')

every_section_has_a_case()
{
	[[ -e $PAGE ]] || skip "the documentation is not here"
	is "sections, beside the title's two rules" $(($(grep -cx '==*' "$PAGE") - 2)) ${#SECTIONS[@]}
}

run_cases "${SECTIONS[@]}" every_section_has_a_case
