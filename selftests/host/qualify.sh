#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What sockgen qualify does without a device, and diff and report on what it saves.

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"

# saved FILE PLANNED NAME=RESULT...
saved()
{
	jq -n --argjson planned "$2" '{version: 1, runs: [], qualification: {device: "eth0", $planned,
		cases: [$ARGS.positional[] | split("=") | {name: .[0], result: .[1]} +
			if .[1] == "fail" then {seen: "<b>lost\u001b[2J", repeat: "again"} else {} end]}}' \
		--args "${@:3}" >"$1"
}

cases_are_chosen_by_name()
{
	exits 0 '' sockgen qualify --list
	prints 'sizes +every frame size.*'
	prints 'mix .*'
	exits 0 '' sockgen qualify --list --only ' LOAD-*, frags' --skip 'load-[cmox]*'
	is cases "$(cut -d' ' -f1 "$TMP/command.out" | xargs)" 'frags load-rings load-link'
}

mistakes_are_named()
{
	exits 2 "no case 'sises'" sockgen qualify ssh:b --only sises
	exits 2 'leaves no case' sockgen qualify ssh:b --only sizes --skip 's*'
	exits 2 'name one peer' sockgen qualify
	exits 2 "seed: 'x' is not" sockgen qualify ssh:b --seed x
	exits 2 'how long --seed' sockgen qualify ssh:b -t 5
	exits 2 'exclude each other' sockgen qualify ssh:b --seed 1 --replay tso=off
	exits 2 "'link=down' is not a change" sockgen qualify ssh:b --replay tso=off,link=down
	exits 2 'can name none' sockgen qualify ssh:b --set eth9/tso=off
	exits 2 'not an option of qualify' sockgen qualify ssh:b -u
	[[ ! -e $TMP/logins ]] || fail "the peer was troubled"
}

loopback_is_no_nic()
{
	exits 4 'no NIC to qualify' sockgen qualify ssh:b --to 127.0.0.1 -4 --tap
	prints 'TAP version 13'
	prints 'ok 1 .* # SKIP the traffic would go over loopback.*'
}

diff_finds_a_regression()
{
	saved good.json 3 traffic=pass sizes=pass frags=pass
	saved bad.json 3 traffic=pass sizes=fail frags=skip
	saved short.json 3 traffic=pass
	saved idle.json 1 traffic=skip
	exits 3 'regression: sizes fails in B' sockgen diff good.json bad.json
	prints ' *sizes +pass +fail +regression'
	prints ' *frags +pass +skip +no longer tested'
	! grep -q $'\e' "$TMP/command.out" || fail "an escape reached the terminal"
	exits 0 '' sockgen diff bad.json good.json -J
	is verdict "$(query '[.verdict, .cases[1].a.result]')" '["improvement","fail"]'
	exits 0 '' sockgen diff bad.json bad.json
	exits 1 'cut short' sockgen diff good.json short.json
	exits 1 'in common' sockgen diff good.json idle.json
	exits 1 'one qualification' sockgen diff good.json "$SAMPLES/sweep.json"
	saved odd.json 1 traffic=maybe
	exits 1 'in common' sockgen diff good.json odd.json
}

report_has_a_section()
{
	saved bad.json 3 traffic=pass sizes=fail
	sockgen report bad.json -o page.html 2>"$TMP/report.err"
	(($? != KSFT_SKIP)) || skip "$(<"$TMP/report.err")"
	contains page "$(<page.html)" '<h2>Qualification</h2>'
	contains page "$(<page.html)" '1 passed, 1 failed, 0 skipped, and 1 were not reached'
	contains page "$(<page.html)" 'Seen: &lt;b&gt;lost'
}

run_cases cases_are_chosen_by_name mistakes_are_named loopback_is_no_nic diff_finds_a_regression \
	report_has_a_section
