#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Datapaths and compare -u, where there are only sockets.

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"

FEW=(-u -k 20 -l 100)

# altered_agent SED-SCRIPT   ./agent is a peer that keeps what it is told, and edits its answers
altered_agent()
{
	printf '#!/bin/bash\ntee -a requests | sockgen agent | sed -uE %q\n' "$1" >agent
	chmod +x agent
}

without_the_module()
{
	[[ ! -w $ROOT ]] || skip "the module can be used here"
}

only_the_kernel_engine_has_datapaths()
{
	exits 4 'datapath ip needs the kernel engine' \
		sockgen send 127.0.0.1:9 "${FEW[@]}" --engine plain --datapath ip
	exits 4 'ssh:far: datapath driver needs the kernel engine' \
		sockgen run ssh:far "${FEW[@]}" "${USER_ENGINES[@]}" --peer-datapath driver
	without_the_module
	exits 4 'datapath driver needs the kernel engine; and ' \
		sockgen run ssh:far "${FEW[@]}" --datapath driver
}

mistakes()
{
	exits 2 'datapath does not apply to tcp' sockgen run ssh:far --datapath ip
	exits 2 'datapath does not apply to tcp' sockgen run ssh:far --peer-datapath ip
	exits 2 'not one of: socket, ip, driver' sockgen run ssh:far -u --peer-datapath nic
	exits 2 'not an option of compare' sockgen compare ssh:far -u --datapath ip
}

an_older_peer_is_told_nothing_new()
{
	altered_agent 's/"(packets_per_second|datapath)":[^,}]*,//g'
	exits 4 'needs the kernel engine' sockgen run ssh:far --peer-program ./agent "${FEW[@]}" \
		"${USER_ENGINES[@]}" --datapath driver --batch 8 --copybreak 0
	contains requests "$(<requests)" '"role":"sink"'
	! grep -E 'datapath|batch|copybreak' requests || fail "the peer was told too much"

	exits 0 '' sockgen run ssh:far --peer-program ./agent "${FEW[@]}" "${GENTLY[@]}" -J
	is receiver "$(query '.runs[0].directions[0].receiver |
		[.datapath, (.packets_per_second * .elapsed_ns / 1e9 | round)]')" '["socket",20]'
}

a_swept_protocol_keeps_to_its_sockets()
{
	exits 1 'peer_datapath=ip: ' sockgen run ssh:far -k 2 -l 100 "${GENTLY[@]}" -J \
		--sweep protocol=tcp,udp --sweep peer-datapath=socket,ip
	is points "$(query '[.runs[].sweep | join(" ")]')" '["tcp","udp socket"]'
}

diff_lists_a_changed_datapath()
{
	sockgen run ssh:far "${FEW[@]}" "${GENTLY[@]}" --save now.json >/dev/null 2>&1
	jq 'del(.. | objects | .datapath)' now.json >older.json
	jq '.runs[].directions[].receiver.datapath = "ip"' now.json >ip.json
	exits 0 '' sockgen diff older.json now.json -J
	is changes "$(query .changes)" '[]'
	exits 0 '' sockgen diff older.json ip.json
	prints ' +ssh:far +datapath +socket +ip'
}

two_machines_have_a_cost_each()
{
	without_the_module
	altered_agent 's/"machine":"[^"]*"/"machine":"another"/'
	exits 0 '' sockgen compare ssh:far --peer-program ./agent -u -l 100 -b 1M -t 0.1 \
		--repeat 1 --save layers.json
	prints ' +layer +sent pps +received pps +sender ns +adds +receiver ns +adds'
	says 'kernel, ip, driver: left out, because of the receiver: ssh:far: '
	# shellcheck disable=SC2016 # for jq
	is "what plain adds, from the runs themselves" "$(jq '
		[.runs[].directions[0].receiver | .host_cpu_ns / .datagrams] as $ns |
		.comparison.layers[0].receiver.added_ns_per_packet - ($ns[1] - $ns[0]) |
		fabs < 1' layers.json)" true

	sockgen report layers.json -o page.html 2>report.err
	(($? != KSFT_SKIP)) || skip "$(<report.err)"
	contains page "$(<page.html)" '<th class="figure">receiver, ns</th>'
	contains page "$(<page.html)" 'driver: left out, because of the sender'
}

a_servers_memory_cap_fixes_the_send_buffer()
{
	local port=$((20000 + RANDOM % 10000))

	sockgen serve 127.0.0.1:$port --max-memory 64k >"$TMP/serve.out" 2>&1 &
	eventually logged serving
	exits 0 '' sockgen run 127.0.0.1:$port "${FEW[@]}" "${GENTLY[@]}" -R -P 2 -J
	is "each of two buffers" "$(query '.runs[0].directions[0].sender.sndbuf')" 32768
}

run_cases only_the_kernel_engine_has_datapaths mistakes an_older_peer_is_told_nothing_new \
	a_swept_protocol_keeps_to_its_sockets diff_lists_a_changed_datapath \
	two_machines_have_a_cost_each a_servers_memory_cap_fixes_the_send_buffer
