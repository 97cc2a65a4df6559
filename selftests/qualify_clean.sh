#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# sockgen qualify raises no false alarm.  RUNS repeats the run over testnic.
#
# suite: all
# tests: the tool
# nics: testnic

# shellcheck source=lib_qualify.sh
. "$(dirname "$0")/lib_qualify.sh"

tell_outcome()
{
	note "$(query '.qualification.cases | {seconds: (map(.elapsed_ns) | add / 1e9 | round),
		skipped: map(select(.result == "skip").name), retried: map(select(.detail | test("repeated")).name)}')"
}

over_testnic()
{
	loop_of testnic
	qualifies 0 "$SOCKGEN" qualify "${LOOP[@]}"
	tell_outcome
	is skipped "$(cases_that skip)" 'offload-lro offload-gro-hw'
}

over_veth()
{
	local before

	before=$(settings_of "$A" a0)
	qualifies 0 inside "$A" "$SOCKGEN" qualify "netns:$B"
	tell_outcome
	contains passed "$(cases_that pass)" 'load-mtu load-offloads load-link load-xdp'
	is a0 "$(settings_of "$A" a0)" "$before"
}

without_the_module()
{
	need_reloading
	loop_of testnic
	rmmod sockgen || fail "cannot unload the module"
	"$SOCKGEN" qualify "${LOOP[@]}" --skip 'offload-[gl]*,offload-?x-*,load-[rcox]*' -J \
		>"$TMP/command.out" 2>"$TMP/command.err"
	insmod "$MODULE"
	tell_outcome
	is failed "$(cases_that fail)" ''
	is skipped "$(cases_that skip)" 'frags checksum-bad offload-sg'
}

# The server would give up after 2 seconds.  It hears nothing for 4, and then the link flaps.
the_control_connection_outlives_the_link()
{
	use_nic testnic
	serve --timeout 2
	spawn command "$A" "$SOCKGEN" qualify $B4 --only load-link -J
	eventually grep -q 'this will' "$TMP/command.err"
	rules "$B" 'tcp dport 5301 drop'
	sleep 4
	inside "$B" nft flush ruleset
	ended "$PID" 0
	within outage "$(query '.qualification.cases[0].outage_ns / 1e6 | floor')" 90 20000
}

over_ssh()
{
	use_nic testnic
	start_sshd
	qualifies 0 inside "$A" "$SOCKGEN" qualify ssh:b --peer-program "$SOCKGEN" --to "$B4,2001:db8::2" \
		--only checksum-zero,load-mtu,load-link
	is passed "$(cases_that pass)" 'checksum-zero load-mtu load-link'
	contains notes "$(query .qualification.notes)" 'no jumbo frames were sent'
}

cases=()
for run in $(seq "${RUNS:-1}"); do
	cases+=("over_testnic $run")
done
run_cases "${cases[@]}" over_veth without_the_module the_control_connection_outlives_the_link over_ssh
