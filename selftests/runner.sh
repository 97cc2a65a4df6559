#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# sockgen run and compare: directions, peers, warm-up, output and thresholds.
#
# shellcheck disable=SC2119 # the server needs no options here
#
# suite: ci
# tests: the tool

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

# Only connections that A opened get in, and they leave from another address.
behind_nat()
{
	configure "$A" <<<'address add 192.0.2.9/24 dev a0'
	rules "$A" 'iifname a0 ct state != established drop'
	inside "$A" nft -f - <<-END || fail "cannot set up NAT"
		table ip nat {
			chain out {
				type nat hook postrouting priority 100
				meta l4proto { tcp, udp } snat to 192.0.2.9 fully-random
			}
		}
	END
}

# both_ways PROTOCOL NEAR-ENGINE FAR-ENGINE
both_ways()
{
	need "$1"
	[[ $1 == dccp ]] || behind_nat
	serve
	measure --protocol "$1" --engine "$2" --peer-engine "$3" --bidir -P 3 -k 300 -l 1000 --verify
	expect r from=local to=$B4 sender.engine="$2" receiver.engine="$3" sender.bytes=300000 \
		receiver.bytes=300000 receiver.corrupt=0 streams.2.receiver.bytes=100000 \
		directions.0.from=$B4 directions.0.sender.engine="$3" directions.0.receiver.bytes=300000 \
		sender.driver=veth receiver.device=b0 loopback=false
	eventually logged 'finished 1 test'
}

# One datagram in ten is dropped, in the warm-up too.
a_warm_up_is_left_out()
{
	local protocol=$1

	need "$protocol"
	serve
	[[ $protocol != udp ]] || rules "$B" 'udp length > 500 numgen inc mod 10 0 drop'
	measure --protocol "$protocol" -O 0.5 -k 200 -l 1000 -P 2 --verify "${@:2}"
	expect r warm_up_ns=500000000 sender.bytes=200000 receiver.corrupt=0
	case $protocol in
	tcp) expect r sender.acked_bytes=200000 receiver.bytes=200000 ;;
	udp) expect r receiver.datagrams=180 receiver.lost=20 receiver.duplicates=0 ;;
	dccp) expect r receiver.datagrams=$((200 - ${S[r.receiver.lost]})) receiver.lost=0..50 ;;
	esac
}

loss_is_exact_without_end_markers()
{
	serve
	rules "$B" 'udp length 40 @th,128,32 2 drop' 'udp length > 500 @th,96,32 > 90 drop'
	measure -u -k 100
	expect r receiver.datagrams=90 receiver.lost=10 receiver.tail_unknown=0 loss_percent=10
}

a_namespace_as_the_peer()
{
	TARGET=netns:$B measure -R -n 100k --peer-cpus 0 --peer-device b0 --data-ports 7000
	expect r peer_address=$B4 receiver.bytes=102400 sender.local_port=7000 sender.workers=1
	TARGET=netns:$B measure -u -k 10 --to 2001:db8::2
	expect r "peer_address=$B6" receiver.datagrams=10
	TARGET=netns:$B measure -6 -n 1
	expect r "peer_address=$B6"
	exits 1 'cannot enter the namespace' client netns:nowhere
}

over_ssh()
{
	start_sshd

	# The name is only ssh's own, and the login prints something first.
	TARGET=ssh:an-alias measure --peer-program "echo Welcome; $SOCKGEN" --bidir -n 100k
	expect r to=ssh:an-alias peer_address=$B4 receiver.bytes=102400 receiver.engine=kernel \
		directions.0.receiver.bytes=102400
	exits 1 'not installed there' client ssh:an-alias --peer-program no-such-program
	eventually no_tool_flows
}

auto_falls_back_and_says_so()
{
	local nobody=(nsenter --net="/run/netns/$B" setpriv --reuid=65534)

	"${nobody[@]}" "$SOCKGEN" --version >/dev/null 2>&1 || skip "only root can reach the tool"
	"${nobody[@]}" "$SOCKGEN" serve >"$TMP/serve.out" 2>&1 &
	eventually logged serving
	ENGINE=auto
	exits 0 "$B4: using the user engine, because" client $B4 -n 1M -J
	load_json r "$TMP/command.out"
	expect r sender.engine=kernel receiver.engine=user receiver.bytes=1048576
	exits 4 'with a threshold' client $B4 -n 1M --min-rate 1 --ktap
	contains KTAP "$(<"$TMP/command.out")" 'ok 1 measured # SKIP'
	exits 4 'peer-engine user' inside "$A" "$SOCKGEN" compare $B4
}

what_each_engine_copies()
{
	serve
	ENGINE=user measure -n 10M
	expect r sender.copied_bytes=0 receiver.copied_bytes=0
	ENGINE=plain measure -n 10M
	expect r sender.zerocopy_bytes=0 receiver.zerocopy_bytes=0
	ENGINE=user measure -u -k 320 -l 100
	expect r sender.calls=10 sender.gso_segments=1 receiver.datagrams=320 receiver.copied_bytes=0
	ENGINE=user measure -u -k 320 -l 100 --gso 8 --gro --verify
	expect r sender.calls=40 sender.gso_segments=8 receiver.datagrams=320 receiver.corrupt=0
	offloads "$A" a0 sg off
	ENGINE=user measure -n 1M
	expect r sender.zerocopy_bytes=0 sender.copy_reason=device
}

text_output()
{
	local line

	serve
	exits 0 '' client $B4 -t 1 -i 0.25 -b 10M
	within "live lines" "$(grep -cE 'bit/s  [0-9]+ retransmits  window .* rtt ' "$TMP/command.out")" 2 5
	for line in "local -> $B4 (tcp, $B4): " 'real seconds' 'CPU seconds, machine' \
		'Mbit/s per CPU second' calls engine 'bytes copied' 'send buffer'; do
		contains output "$(<"$TMP/command.out")" "$line"
	done
	is warnings "$(<"$TMP/command.err")" ""
	exits 0 '' client $B4 -u -t 0.5 -i 0.25 -b 1M --bidir
	grep -qE '^<- .* 0 lost  jitter' "$TMP/command.out" || fail "$(<"$TMP/command.out")"
	exits 0 'over loopback' inside "$B" "$SOCKGEN" run $B4 -n 1
}

repeats()
{
	serve
	exits 0 '' client $B4 -n 100k --repeat 3 -J
	is "median and spread" "$(query '([.runs[].directions[0].receiver.bits_per_second] | sort) ==
		(.summary[0].bits_per_second | [.min, .median, .max])')" true
	exits 0 '' client $B4 -n 100k --repeat 2
	contains output "$(<"$TMP/command.out")" 'median of 2 runs'
	eventually logged 'finished 3 tests'
}

json_lines_and_csv()
{
	local rows

	serve
	spawn_client command -t 60 -i 0.1 -b 1M --json-stream
	eventually has_printed command
	kill -TERM "$PID"
	ended "$PID" 1
	is events "$(jq -cs '[.[0].event, .[0].receiver.bytes >= 0, .[-1].event, .[-1].error]' "$TMP/command.out")" \
		'["interval",true,"end","interrupted"]'

	exits 0 '' client $B4 -n 1000 --bidir --csv --label 'note==1+"2",3'
	mapfile -t rows <"$TMP/command.out"
	is rows ${#rows[@]} 3
	contains header "${rows[0]}" 'run,complete,protocol,from,to,receiver_bits_per_second,receiver_bytes,'
	[[ ${rows[1]} == '1,1,"tcp","local","'$B4'",'*',1000,'*",\"'=1+\"\"2\"\",3\"" ]] || fail "${rows[1]}"
}

ctrl_c_prints_what_was_measured()
{
	serve
	# Without job control, the shell would start it with SIGINT ignored.
	set -m
	spawn_client command -t 60 -i 0.1 -b 1M "$@"
	set +m
	eventually has_printed command
	kill -INT -- -"$PID"
	ended "$PID" 1
	grep -qE '^  bytes +([0-9]+) +\1$' "$TMP/command.out" || fail "$(<"$TMP/command.out")"
	eventually server_is_at_rest
}

an_endless_test_ends_by_a_signal()
{
	serve
	mkfifo "$TMP/silent"
	spawn_client command -t 0 -i 0.1 -b $((1000 / SLOWER))k
	eventually has_printed command
	# Twice, as timeout(1) does.  Starting sleep(1) can take longer than a second Ctrl-C.
	kill -TERM "$PID"
	read -rt 0.01 <>"$TMP/silent"
	kill -TERM "$PID"
	ended "$PID" 0
	grep -qE '^  bytes +([0-9]+) +\1$' "$TMP/command.out" || fail "$(<"$TMP/command.out")"
}

thresholds()
{
	serve
	rules "$B" 'udp length > 500 numgen inc mod 50 0 drop'
	exits 0 '' client $B4 -u -k 100 -b 10M --min-rate 10k --max-loss 2%
	exits 3 'missed max-loss 1.9%' client $B4 -u -k 100 -b 10M --max-loss 1.9
	exits 3 'missed min-rate' client $B4 -n 10k -b 1M --min-rate 1G --ktap
	is KTAP "$(grep -v '^#' "$TMP/command.out" | tr '\n' '|')" \
		"KTAP version 1|1..2|ok 1 measured|not ok 2 min-rate to $B4|"
	exits 3 'missed min-rate' client $B4 -u -b 10k -t 0.3 --min-rate 100k
	netem delay 5ms
	exits 3 'missed max-p99' client $B4 --rr -k 10 --max-p99 4ms
	exits 0 '' client $B4 --rr -k 10 --max-p99 5s
}

compare()
{
	serve
	exits 0 '' inside "$A" "$SOCKGEN" compare $B4 -t 0.3 --repeat 2 -J
	is order "$(query '[.runs[].directions[0] | .sender.engine + .receiver.engine] | join(" ")')" \
		'"kernelkernel useruser plainplain useruser plainplain kernelkernel"'
	# The share again, from the runs themselves
	# shellcheck disable=SC2016 # for jq
	is share "$(query '[.runs[].directions[0] | (.sender.host_cpu_ns + .receiver.host_cpu_ns) /
		.receiver.bytes] as $c | .comparison.engines[2].userspace_share |
		[(.estimate - 1 + ($c[0] / $c[2] * $c[5] / $c[4] | sqrt) | fabs) < 1e-6,
		.low <= .estimate, .estimate <= .high]')" '[true,true,true]'

	netem rate 700kbit
	exits 0 '' inside "$A" "$SOCKGEN" compare $B4 -u -k 250 -l 1000 --repeat 1
	contains output "$(<"$TMP/command.out")" 'the difference is in CPU'
}

mistakes()
{
	exits 2 'name one peer' client
	exits 2 '--bidr is not an option' client $B4 --bidr
	exits 2 "omit: '1x' is not a time" client $B4 -O 1x
	exits 2 'exclude each other' client $B4 -R --bidir
	exits 2 "there is no 'nothing'" client $B4 --file nothing
	exits 2 'cannot go with file' client $B4 --file /bin/sh --verify
	exits 2 'needs --rr' client $B4 --max-p99 1ms
	exits 2 'not a percentage' client $B4 -u --max-loss lots
	exits 2 'not a numeric address' client 192.0.2
	exits 2 'choose one of' client $B4 --csv --ktap
	is "lines" "$(wc -l <"$TMP/command.err")" 1
	exits 0 '' "$SOCKGEN" --help
	is "the help's first line" "$(head -n 1 "$TMP/command.out")" Examples:
	within "its lines" "$(wc -l <"$TMP/command.out")" 1 24
	is "its lines over 80 columns" "$(grep -c '.\{81\}' "$TMP/command.out")" 0
}

cases=()
for protocol in tcp udp dccp; do
	cases+=("both_ways $protocol kernel user" "both_ways $protocol plain kernel"
		"on kernel a_warm_up_is_left_out $protocol" "on user a_warm_up_is_left_out $protocol")
done
run_cases "${cases[@]}" "a_warm_up_is_left_out tcp -R" loss_is_exact_without_end_markers \
	a_namespace_as_the_peer over_ssh auto_falls_back_and_says_so what_each_engine_copies \
	text_output repeats json_lines_and_csv ctrl_c_prints_what_was_measured \
	"on user ctrl_c_prints_what_was_measured -u -R" an_endless_test_ends_by_a_signal thresholds \
	compare mistakes
