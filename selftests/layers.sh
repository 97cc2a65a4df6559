#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The tool with the ip and driver datapaths: what it asks of each end, what it
# says was bypassed, and the layers of compare -u.
#
# suite: ci
# tests: the tool

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

GENTLY=(-u -k 200 -l 100 -b 4kpps)

# watch NAMESPACE HOOK [RULE]   counts the test datagrams there as "seen"
watch()
{
	inside "$1" nft -f - <<-END || fail "cannot load the rules"
		table inet witness {
			counter seen {}
			chain $2 {
				type filter hook $2 priority 0
				$3
				$TEST_DATA counter name seen
			}
		}
	END
}

# saw NAMESPACE PACKETS
saw()
{
	counter "$1" seen
	is "datagrams that the firewall of $1 saw" "$PACKETS" "$2"
}

says()
{
	contains output "$(<"$TMP/command.out")" "$1"
}

compare()
{
	exits 0 '' inside "$A" "$SOCKGEN" compare $B4 "${GENTLY[@]}" --repeat 1 "$@"
}

# Prints the datapaths of each layer that ran, as the ends' own results have them.
layers_run()
{
	query '[.runs[] | .labels.engine + "=" + (.directions[0] | .sender.datapath + "/" +
		.receiver.datapath)] | join(" ")'
}

a_driver_sender_needs_nothing_of_the_server()
{
	serve
	watch "$A" output
	watch "$B" input
	measure "${GENTLY[@]}" --datapath driver --batch 8
	expect r sender.datapath=driver receiver.datapath=socket receiver.datagrams=200 \
		receiver.lost=0 sender.packets_per_second=1.. receiver.packets_per_second=1.. \
		sender.bypassed.0=firewall sender.bypassed.1=qdisc sender.bypassed.2=tcpdump \
		receiver.bypassed.0=absent
	saw "$A" 0
	saw "$B" 200

	measure "${GENTLY[@]}" --datapath ip
	expect r sender.datapath=ip receiver.datagrams=200 sender.bypassed.0=absent
	saw "$A" 200
}

a_server_allows_driver_only_if_told_to()
{
	serve
	exits 4 --allow-driver client $B4 "${GENTLY[@]}" --peer-datapath driver
	exits 4 --allow-driver client $B4 "${GENTLY[@]}" --peer-datapath driver -R
	measure "${GENTLY[@]}" --peer-datapath ip
	expect r receiver.datapath=ip receiver.datagrams=200 receiver.bits_per_cpu_second=absent
	kill "$SERVER"
	wait "$SERVER"

	serve --allow-driver
	watch "$B" input
	exits 0 '' client $B4 "${GENTLY[@]}" --peer-datapath driver
	says 'datapath driver at the receiver bypassed the IP firewall'
	says ' 0 lost'
	saw "$B" 0
}

each_end_keeps_its_datapath_in_both_directions()
{
	watch "$A" input
	watch "$B" input
	TARGET=netns:$B measure "${GENTLY[@]}" --bidir --datapath ip --peer-datapath driver
	expect r sender.datapath=ip receiver.datapath=driver receiver.datagrams=200 \
		directions.0.sender.datapath=driver directions.0.receiver.datapath=ip \
		directions.0.receiver.datagrams=200
	saw "$A" 200
	saw "$B" 0
	# gso is the sender's, so it is no obstacle to this end's datapath.
	TARGET=netns:$B measure "${GENTLY[@]}" -R --gso 4 --datapath driver
	expect r sender.datapath=socket receiver.datapath=driver receiver.datagrams=200
	saw "$A" 200
	exits 2 gso client "netns:$B" "${GENTLY[@]}" -R --gso 4 --peer-datapath driver
}

sweeps_matrices_and_loops()
{
	exits 0 '' client "netns:$B" "${GENTLY[@]}" --sweep datapath=socket,driver \
		--save "$TMP/sweep.json"
	says 'datapath driver at the sender bypassed the firewall, the qdisc, tcpdump'
	is swept "$(jq -c '[.runs[].directions[0].sender.datapath]' "$TMP/sweep.json")" \
		'["socket","driver"]'

	exits 0 '' "$SOCKGEN" matrix "netns:$A" --receiver "netns:$B" "${GENTLY[@]}" \
		--datapath driver --peer-datapath ip --csv
	[[ $(<"$TMP/command.out") =~ ,\"ip\",[0-9.]+,\"driver\",[0-9.]+, ]] ||
		fail "the datapaths are not in: $(<"$TMP/command.out")"

	configure "$A" <<<'link add p0 type veth peer name p1'
	exits 0 '' client --loop p0,p1 "${GENTLY[@]}" --datapath driver --peer-datapath driver -J
	load_json r "$TMP/command.out"
	expect r sender.datapath=driver receiver.datapath=driver receiver.datagrams=200
}

# The qdisc drops others' packets meanwhile, and none of ours can be among them.
loss_is_not_put_on_a_qdisc_that_was_bypassed()
{
	netem loss 100%
	spawn noise "$A" ping -q -i 0.01 $B4
	watch "$B" input "$TEST_DATA counter name seen drop"
	exits 0 '' inside "$A" "$SOCKGEN" send $B4 "${GENTLY[@]}" -b 400pps --datapath driver -J
	load_json r "$TMP/command.out"
	expect r sender.datagrams=200 sender.bypassed.1=qdisc limit.cause=requested-rate
	saw "$B" 200
}

compare_peels_the_layers()
{
	serve --allow-driver
	watch "$A" output
	watch "$B" input
	compare --save "$TMP/layers.json"
	says 'both ends ns'
	says 'datapath driver at the sender bypassed'
	saw "$A" 800
	saw "$B" 800

	cp "$TMP/layers.json" "$TMP/command.out"
	is layers "$(layers_run)" \
		'"kernel=socket/socket user=socket/socket plain=socket/socket ip=ip/ip driver=driver/driver"'
	is engines "$(query '[.comparison.engines[] | [.engine, .runs]]')" \
		'[["kernel",1],["user",1],["plain",1]]'
	# shellcheck disable=SC2016 # for jq
	is "what the socket layer adds, from the runs themselves" "$(query '
		[.runs[].directions[0].sender.host_cpu_ns / 200] as $ns |
		.comparison.layers[2].both.added_ns_per_packet - ($ns[0] - $ns[3]) | fabs < 1')" true
	is "receivers whose workers do the work" \
		"$(query '[.comparison.layers[].receiver | has("worker_ns_per_packet")]')" \
		'[true,true,true,false,false]'
}

compare_falls_back_or_leaves_out()
{
	serve
	compare -J
	contains layers "$(layers_run)" 'ip=ip/ip driver=driver/ip"'
	contains reason "$(query '.comparison.layers[4].receiver.reason')" --allow-driver

	compare --rr
	says 'ip, driver: left out, because of the sender'

	# A driver sender cannot fragment, so now neither end can run that layer.
	compare -l 2000 -k 20 -J
	contains layers "$(layers_run)" 'ip=ip/ip"'
	contains reason "$(query '.comparison.layers[4].sender.reason')" MTU
}

run_cases a_driver_sender_needs_nothing_of_the_server a_server_allows_driver_only_if_told_to \
	each_end_keeps_its_datapath_in_both_directions sweeps_matrices_and_loops \
	loss_is_not_put_on_a_qdisc_that_was_bypassed compare_peels_the_layers \
	compare_falls_back_or_leaves_out
