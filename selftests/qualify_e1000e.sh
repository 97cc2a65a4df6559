#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A default run of sockgen qualify over a real driver finds the emulator's broken TSO.
#
# suite: all
# tests: the tool
# nics: e1000e

# shellcheck source=lib_qualify.sh
. "$(dirname "$0")/lib_qualify.sh"

# reassembled NAMESPACE
reassembled()
{
	inside "$1" cat /proc/net/snmp |
		awk '/^Ip:/ { for (i = 1; i <= NF; i++) if ($i == "ReasmOKs") column = i; count = $column }
			END { print count }'
}

# QEMU 7.2 does so, and later ones may not; the receiver's own counter tells.
tso_is_sent_as_ip_fragments()
{
	local began wanted=

	use_nic e1000e
	transfer tcp bytes=1M
	(($(reassembled "$B") == 0)) || wanted='small-mss offload-tso'
	began=$SECONDS
	qualifies $((${#wanted} ? 3 : 0)) inside "$A" "$SOCKGEN" qualify "netns:$B"
	note "$((SECONDS - began)) s; passed: $(cases_that pass)"
	# Over IPv6 the pieces are lost, so a load case may fail too.
	is failed "$(query '[.qualification.cases[] | select(.result == "fail") |
		select(.seen | test("under load: TCP over IPv6, outbound") | not).name] | join(" ")')" "\"$wanted\""
	[[ ! $wanted ]] || contains evidence \
		"$(query '.qualification.cases[] | select(.name == "offload-tso").seen')" \
		'TCP arrived as fragments'
}

run_cases tso_is_sent_as_ip_fragments
