#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# diff, and the reading of saved results.  The files in samples/ were saved by the
# first release.  Every release must read them, so they are never made anew.

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"

# repeats FILE FILTER RATE...   the sample's TCP run at each rate in Mbit/s, through FILTER
repeats()
{
	jq ".runs = [.runs[0] | del(.sweep) | .directions[0].receiver.bits_per_second =
		(\$ARGS.positional[] * 1e6)] | .runs[] |= ($2)" "$SAMPLES/sweep.json" \
		--jsonargs "${@:3}" >"$1" || fail "cannot make $1"
}

version_1_is_read()
{
	exits 0 '' sockgen diff "$SAMPLES"/sweep.json{,} -J
	is "sweep" "$(query '[.comparisons[] | select(.judged) | [.sweep.protocol, .measure, (.a.mean | floor)]]')" \
		'[["tcp","bits_per_second",1466830],["udp","bits_per_second",1888473],["udp","loss_percent",4]]'
	exits 0 '' sockgen diff "$SAMPLES"/round-trips.json{,} -J
	is "round trips" "$(query '[.comparisons[] | select(.judged) | [.measure, (.a.mean | floor)]]')" \
		'[["transactions_per_second",60],["p99_ns",24510463]]'
	exits 0 '' sockgen diff "$SAMPLES"/matrix.json{,} -J
	is "matrix" "$(query '[.comparisons[] | select(.judged) | [.from, .to]]')" \
		'[["ssh:near","ssh:far"],["ssh:far","ssh:near"]]'
}

# The means are 100 and 90, each variance is 2.5, and t for four degrees of freedom is 2.776.
a_regression_and_its_interval()
{
	repeats a.json . 98 99 100 101 102
	repeats b.json . 88 89 90 91 92
	exits 3 'regression: local -> ssh:far: received -10.0%' sockgen diff a.json b.json
	prints '  received +100 Mbit/s +90.0 Mbit/s +-10.0% +-12.8% to -7.2% +worse'
	says 'runs: 5 and 5' 'Nothing else' 'Verdict: regression, at 95% confidence.'
	exits 3 regression sockgen diff a.json b.json -J --confidence 99%
	is "t at 99%" "$(query '.comparisons[0] | (.high - .change) / 1e3 | round')" 4604
	exits 0 '' sockgen diff b.json a.json
	says 'Verdict: improvement'
	exits 0 '' sockgen diff a.json b.json --tolerance 11
	says 'within tolerance' 'Verdict: no clear change'
}

# The sample has 12 round trips.
few_round_trips_have_no_p99()
{
	jq '.runs |= [.[0], .[0], .[0]]' "$SAMPLES/round-trips.json" >a.json
	jq '.runs[].directions[0].latency.p99_ns *= 2' a.json >b.json
	exits 0 '' sockgen diff a.json b.json
	prints '  p99 +24.5 ms +49.0 ms +[+]100.0% +too few round trips'
	says 'Verdict: too few round trips to judge p99. Each run needs 100.'
}

noise_and_few_runs_are_no_regression()
{
	repeats a.json . 80 100 120
	repeats b.json . 70 90 110
	exits 0 '' sockgen diff a.json b.json
	says 'Verdict: no clear change'
	repeats b.json . 1 2
	exits 0 '' sockgen diff a.json b.json
	says 'Verdict: too few runs'
	cat b.json b.json >twice.json
	exits 3 regression sockgen diff a.json - <twice.json
	repeats cut.json '.complete = false' 1 1 1
	cat a.json cut.json >b.json
	exits 0 'cut short are left out: 3' sockgen diff a.json b.json
	exits 1 "'cut.json' has no complete run" sockgen diff a.json cut.json
}

loss_is_judged_only_when_paced()
{
	repeats a.json '.directions[0].loss_percent = 0' 100 100 100
	repeats b.json '.directions[0].loss_percent = 2' 100 100 100
	exits 3 'loss +2 pt' sockgen diff a.json b.json
	repeats b.json '.directions[0].loss_percent = 2 | .settings.rate = "0"' 100 100 100
	exits 0 '' sockgen diff a.json b.json
	prints '  loss .* \(worse\)'
}

what_else_changed()
{
	local router='.directions[0].observers = [{name: "ssh:router", facts: {kernel: "6.1",
		devices: [{name: "eth1", driver: "tulip", module: true}]}}]'

	repeats a.json "$router" 100
	repeats b.json "$router"' | .labels = {note: "\u001b[2J"} | .directions[0] |= (
		.observers[0].facts.devices[0].module = false |
		.receiver |= (.kernel = "7.0" | .facts.kernel = "7.0") |
		.sender.facts.devices[0] |= (.name = "enp1" | .driver = "tg3" | .counters.tx_packets = 1 |
			.offloads += ["made-up"] | del(.mtu)))' 100
	exits 0 '' sockgen diff a.json b.json
	prints '  local a0 +driver +virtio_net +tg3'
	prints '  local a0 +device +a0 +enp1'
	prints '  local a0 +made-up +off +on'
	prints '  ssh:far +kernel +6[^ ]+ +7.0'
	prints '  observed ssh:router eth1 +driver is +a module +built in'
	prints '  label +driver +old +-'
	prints '  label +note +- +\?\[2J'
	exits 0 '' sockgen diff a.json b.json -J
	is changes "$(query '.changes | length')" 7
	repeats b.json '.directions[0].to = "elsewhere"' 100
	exits 0 '' sockgen diff a.json b.json
	prints '  path +to +ssh:far +elsewhere'
	prints '  observed ssh:router eth1 +driver +tulip +-'
}

only_like_is_set_against_like()
{
	jq '.runs |= [.[1], (.[0] | .sweep.protocol = "dccp")]' "$SAMPLES/sweep.json" >b.json
	exits 0 '' sockgen diff "$SAMPLES/sweep.json" b.json
	says 'protocol=udp: local -> ssh:far; runs: 1 and 1' 'Only in A: protocol=tcp' \
		'Only in B: protocol=dccp'
	jq '.failures = [{sweep: {protocol: "tcp"}, error: "reset\u009b"}]' b.json >failed.json
	exits 1 'worked in A failed in B: reset??' sockgen diff "$SAMPLES/sweep.json" failed.json
	says '  protocol=tcp: reset' 'Verdict: failed in B'
	jq 'del(.runs[].sweep)' b.json >mixed.json
	exits 0 'runs with different settings' sockgen diff mixed.json mixed.json
	exits 1 'no measurement in common' sockgen diff "$SAMPLES"/{sweep,round-trips}.json
	exits 2 'name two saved results' sockgen diff b.json
}

oddly_saved_files_read_the_same()
{
	local file

	cp "$SAMPLES/sweep.json" saved
	sockgen diff "$SAMPLES/sweep.json" - <saved >wanted
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' "$SAMPLES/sweep.json"; } >notepad
	jq --tab --sort-keys . "$SAMPLES/sweep.json" >sorted
	jq -c . "$SAMPLES/sweep.json" >compact
	iconv -t UTF-16 "$SAMPLES/sweep.json" >powershell
	for file in notepad sorted compact powershell; do
		exits 0 '' sockgen diff "$SAMPLES/sweep.json" - <$file
		cmp wanted "$TMP/command.out" || fail "$file reads otherwise"
	done
	sockgen run ssh:far "${GENTLY[@]}" -t 0.1 -i 20ms --json-stream >stream 2>&1
	exits 0 '' sockgen diff stream stream
}

damage_and_excess_are_refused()
{
	head -n 100 "$SAMPLES/sweep.json" >short
	exits 1 "cannot read 'short': it is cut short, at line 101" sockgen diff short short -J
	contains document "$(query .error)" 'cut short'
	exits 1 'No such file' sockgen diff "$SAMPLES/sweep.json" absent
	exits 1 'Is a directory' sockgen diff . .
	truncate -s 1T huge
	exits 1 'larger than the limit of 256 MiB' sockgen diff huge huge
	exits 1 'larger than the limit of 256 MiB' sockgen diff /dev/zero huge
	printf '%.0s{"a":' {1..1000} >deep
	exits 1 'deeper than the limit of 32' sockgen report deep -o page.html
	[[ ! -e page.html ]] || fail "a page was written"
}

names_stay_text_in_csv()
{
	jq '.runs[0] |= (.labels = {"=k": "@v"} | .directions[0] |= (.to = "=cmd|\"x\",\n" |
		.receiver.driver = "+1" | .receiver.device = "-2"))' "$SAMPLES/sweep.json" >hostile.json
	exits 0 '' sockgen report --csv hostile.json
	says $',"\'=cmd|""x"",\n",' ",\"'-2\",\"'+1\"," '"label_=k","label_driver","sweep_protocol",file' \
		",\"'@v\",,\"tcp\",\"hostile.json\"" ',,"old","udp","hostile.json"'
}

run_cases version_1_is_read a_regression_and_its_interval noise_and_few_runs_are_no_regression \
	loss_is_judged_only_when_paced what_else_changed only_like_is_set_against_like \
	oddly_saved_files_read_the_same damage_and_excess_are_refused names_stay_text_in_csv \
	few_round_trips_have_no_p99
