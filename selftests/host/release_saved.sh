#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Results that the first release saves open whole: report --csv and diff -J give all
# that its own do.  ../release.sh has those that need the module, such as compare's.
#
# suite: ci

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"
# shellcheck source=../lib_release.sh
. "$HERE/lib_release.sh"

# old STATUS COMMAND ARGUMENT...
old()
{
	exits "$1" '' "${TOOL[old]}" "${@:2}" "${USER_ENGINES[@]}" --peer-program "${TOOL[old]}"
}

# saved STATUS COMMAND ARGUMENT...
saved()
{
	old "$@" "${AMOUNT[@]}" --save saved.json
	opens_whole saved.json
}

a_search()
{
	old 0 run ssh:far -u --lossless -b 1M -t 0.1 --sweep frame-size=64,128 --save saved.json
	opens_whole saved.json
}

# A sender alone has no receiver, so diff has nothing to judge.
one_end_alone()
{
	local port

	"${TOOL[old]}" sink 127.0.0.1:0 --engine user -u --save sink.json >sink.log &
	eventually grep -qs listening sink.log
	port=$(sed -n 's/^listening on [0-9.]*:\([0-9]*\).*/\1/p' sink.log)
	exits 0 '' "${TOOL[old]}" send "127.0.0.1:$port" --engine user -u "${AMOUNT[@]}" --save send.json
	ended $! 0
	opens_whole send.json
	opens_whole sink.json
}

an_error_without_runs()
{
	old 1 run ssh:dead -J
	cp "$TMP/command.out" saved.json
	LEAST_READ=4 opens_whole saved.json
}

an_interrupted_run()
{
	PATH=$RELEASED:$PATH begin run ssh:far "${GENTLY[@]}" -t 60 -i 20ms --save saved.json
	eventually has_printed command
	kill -INT "$PID"
	ended "$PID" 1
	opens_whole saved.json
}

a_json_stream()
{
	old 0 run ssh:far "${AMOUNT[@]}" -u --bidir --repeat 3 --json-stream
	cp "$TMP/command.out" saved.json
	opens_whole saved.json
}

# These have NICs, losses and the kernel engine.
sample()
{
	opens_whole "$SAMPLES/$1.json"
}

# diff lists a change in the hardware only where both files describe it.
every_change_is_found()
{
	old 0 run ssh:far "${AMOUNT[@]}" -u --observe ssh:router --repeat 3 --save saved.json
	jq --argjson n 2 "$ALTER" saved.json >other.json
	opens_whole other.json saved.json
	contains "the release's changes" "$(<"$TMP/old.read")" '"firmware-2"'
}

# Today's diff does not judge the p99 of fewer than 100, and this sample has 12.
sample_of_round_trips()
{
	jq '.runs[].directions[].latency.transactions = 100' "$SAMPLES/round-trips.json" >saved.json
	opens_whole saved.json
}

# B lacks a point that A has, and says why.
a_failure_in_b()
{
	local who

	old 1 run ssh:far -n 1k --sweep congestion=reno,unheard-of --save b.json
	jq '.runs += [.runs[0] | .sweep.congestion = "unheard-of"] | del(.failures)' b.json >a.json
	for who in old new; do
		reading $who a.json b.json
	done
	grep -q '^\[\["failed_in_b",0,' "$TMP/old.read" || fail "the release found no failure"
	keeps_lines "the reading of a failure" "$TMP/old.read" "$TMP/new.read" 100
}

every_form_that_the_release_read()
{
	local form

	old 0 run ssh:far "${AMOUNT[@]}" -u --label 'grüße=ü' --save plain
	mkdir forms
	iconv -f UTF-8 -t UTF-16LE plain >forms/utf-16le
	iconv -f UTF-8 -t UTF-16BE plain >forms/utf-16be
	printf '\xff\xfe' | cat - forms/utf-16le >forms/utf-16le-bom
	printf '\xfe\xff' | cat - forms/utf-16be >forms/utf-16be-bom
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' plain; } >forms/bom-crlf
	tr '\n' '\r' <plain >forms/cr
	# shellcheck disable=SC2016 # they are Markdown's
	printf '```json\n%s\n```\n' "$(<plain)" >forms/fenced
	printf 'sockgen: before\n%s\nsockgen: after\n' "$(<plain)" >forms/messages
	cat plain forms/{bom-crlf,fenced,messages} >forms/several
	jq -cj . plain plain >forms/abutting
	jq --tab --sort-keys . plain >forms/sorted
	jq 'walk(if type == "object" and has("bytes") and (has("protocol") | not) then .later = [{}]
		else . end) | .later = null | .runs[].later = 1' plain >forms/unknown-keys
	jq '{version, runs: [.runs[] | {settings, directions: [.directions[] |
		{receiver: .receiver | {bytes, bits_per_second}}]}]}' plain >forms/bare
	sed -E 's/("(bytes|elapsed_ns)": [0-9]+)/\1.0/' plain >forms/reals
	for form in forms/*; do
		opens_whole "$form" plain
	done
}

# Keys are only ever added, so the way back is open too.
the_release_reads_new_results()
{
	exits 0 '' sockgen run ssh:far "${USER_ENGINES[@]}" "${AMOUNT[@]}" --verify \
		--sweep protocol=tcp,udp --save saved.json
	opens_whole saved.json
}

run_release_cases 'saved 0 run ssh:far --label a=b --observe ssh:router' \
	'saved 0 run ssh:far -u --bidir -P 2 --verify --repeat 3' \
	'saved 0 run ssh:far --sweep protocol=tcp,udp --sweep streams=1,2 -R' \
	'saved 0 run ssh:far --rr --repeat 3' 'saved 0 run ssh:far -u --rr -O 0.1' \
	'saved 3 run ssh:far --min-rate 1T' 'saved 1 run ssh:far --sweep congestion=reno,unheard-of' \
	'saved 1 matrix ssh:a ssh:dead ssh:b' 'saved 0 matrix ssh:a ssh:b --receiver ssh:c --at-once' \
	a_search one_end_alone an_error_without_runs an_interrupted_run a_json_stream \
	'sample sweep' sample_of_round_trips 'sample matrix' a_failure_in_b \
	every_change_is_found every_form_that_the_release_read the_release_reads_new_results
