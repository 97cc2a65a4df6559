#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# sockgen qualify: a short clean run, some planted bugs, and its safety rules.
#
# suite: ci
# tests: the tool
# nics: testnic

# shellcheck source=lib_qualify.sh
. "$(dirname "$0")/lib_qualify.sh"

in_a()
{
	inside "$A" "$SOCKGEN" qualify "netns:$B" "$@"
}

is_as_before()
{
	[[ $(settings_of "$A" a0 && settings_of "$B" b0) == "$BEFORE" ]]
}

a_sound_nic_passes()
{
	use_nic testnic
	BEFORE=$(settings_of "$A" a0 && settings_of "$B" b0)
	rules "$B" "meta nfproto ipv6 $TEST_DATA counter name seen"
	echo earlier >"$TMP/saved"
	exits 0 'reconfigure and interrupt a0, raise the MTU of its peer b0' \
		in_a --only 'Traffic, offload-tso,*-lro' --only load-mtu --tap --save "$TMP/saved"
	is TAP "$(grep -v '^#' "$TMP/command.out" | tr '\n' ' ')" "TAP version 13 1..4 ok 1 traffic \
ok 2 offload-tso ok 3 offload-lro # SKIP a0 has lro fixed at off ok 4 load-mtu "
	is "what was saved" "$(jq -c '.qualification | [.driver, .cases[].result, .cases[3].outage_ns >= 0]' \
		"$TMP/saved")" '["testnic","pass","pass","skip","pass",true]'
	counter "$B" seen
	within "datagrams over IPv6" "$PACKETS" 240 100000
	is_as_before || fail "the ports are not as they were"
}

a_dead_link_never_passes()
{
	rules "$B" "$TEST_DATA drop"
	qualifies 3 in_a -4 --only traffic,sizes
	is failed "$(cases_that fail)" traffic
	is passed "$(cases_that pass)" ''
	contains reason "$(query '.qualification.cases[1].detail')" 'no traffic since traffic failed'
}

has_raised_the_peers_mtu()
{
	[[ $(ip -n "$B" link show b0) == *'mtu 9000'* ]]
}

puts_everything_back_when_killed()
{
	use_nic testnic
	BEFORE=$(settings_of "$A" a0 && settings_of "$B" b0)
	set -m
	spawn command "$A" "$SOCKGEN" qualify "netns:$B" --set channels=2 --set tso=off \
		--replay mtu=max,link=flap,link=flap,link=flap
	set +m
	POLL=0.3 eventually has_raised_the_peers_mtu
	kill -KILL -- -"$PID"
	wait "$PID"
	eventually is_as_before
	eventually no_tool_flows
}

refuses_a_lifeline()
{
	# As under sudo, only an ancestor has the variable.
	SSH_CONNECTION='2001:db8::9 1 2001:db8::1 22' exits 4 'a0 carries your ssh connection' \
		inside "$A" bash -c "env -u SSH_CONNECTION $SOCKGEN qualify netns:$B; exit"
	configure "$A" <<-END
		link add tagged link a0 up type vlan id 7
		address add 198.51.100.1/24 dev tagged
		route add default via 198.51.100.2
	END
	exits 4 'a0 carries the default route' in_a --ktap
	contains KTAP "$(<"$TMP/command.out")" '# SKIP a0 carries'
	qualifies 0 in_a --force -4 --only doorbell
}

run_cases a_sound_nic_passes "is_caught drops_length" "is_caught bad_checksum_good" \
	"is_caught tso_falls_back" "is_caught mtu_warning" a_dead_link_never_passes \
	puts_everything_back_when_killed refuses_a_lifeline
