#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the comparisons with the first release share.  Whatever must be kept is read from
# that release's own output.  Source this after lib_tool.sh.
#
# shellcheck disable=SC2034 # the tests use these variables
# shellcheck disable=SC2016 # for jq and awk

RELEASED=$(dirname "$HERE")/build/release
declare -A TOOL=([old]=$RELEASED/sockgen [new]=$SOCKGEN)

# Every stream test sends this much, slowly enough to have several intervals.
AMOUNT=(-k 100 -l 1000 -b 16M -i 10ms)

# run_release_cases CASE...   like run_cases, once the release is built
run_release_cases()
{
	[[ ! -x $HERE/vm/release.sh ]] || "$HERE/vm/release.sh" || exit 1
	if [[ ! -x ${TOOL[old]} ]]; then
		printf 'TAP version 13\n1..1\nok 1 %s # SKIP %s; %s\n' "${0##*/}" \
			"release 82b2a5a can only be built in a git checkout that has that commit" \
			"an x86-64 guest gets it with WITH_RELEASE=1"
		exit "$KSFT_SKIP"
	fi
	run_cases "$@"
}

# ---- lists of lines

# lines_of FILE in|not_in OTHER-FILE
lines_of()
{
	awk -v mode="$2" 'FILENAME == ARGV[1] { other[$0]; next }
		(($0 in other) ? "in" : "not_in") == mode' "$3" "$1"
}

# has_lines FILE LEAST   so that no comparison passes for want of anything to compare
has_lines()
{
	within "lines in ${1##*/}" "$(wc -l <"$1")" "$2" $((1 << 30))
}

# keeps_lines WHAT OLD-FILE NEW-FILE LEAST
keeps_lines()
{
	local lost

	has_lines "$2" "$4"
	lost=$(lines_of "$2" not_in "$3") || fail "cannot compare $1"
	[[ ! $lost ]] || fail "$1 lacks these of the release:"$'\n'"$(head -n 40 <<<"$lost")"
}

# ---- JSON

# A line for the type at each path, and one for each value but a real number.  Lists whose
# length depends on time lose their indices, as all do with UNORDERED=yes.
OUTLINE='
def kind: if type != "number" then type elif . == floor then "integer" else "real" end;
def outline($path; $flat):
	kind as $kind | "\($path) is \($kind)",
	if $kind == "object" then
		keys[] as $key | .[$key] | outline("\($path).\($key)"; $unordered == "yes" or
			$key == "intervals" or $key == "histogram" or $key == "cpus" or $key == "offloads")
	elif $kind == "array" then
		keys[] as $i | .[$i] | outline("\($path)[\(if $flat then "" else $i end)]"; $flat)
	elif $kind == "real" then
		empty
	else
		"\($path) = \(tojson)"
	end;
[inputs | outline(.event // ""; false)] | unique[]'

# Of these, only the type is compared: their values differ from run to run.
VARYING_NUMBER='^interval|[.](intervals|histogram|cpus|stack|sockets|(driver_)?counters)[.[]'
VARYING_NUMBER+='|_ns|per_|percent|calls|wnd|rtt|retransmits|interrupts|cycles|buf|port|mss|timesecs'
VARYING_TEXT='[.](sockgen|start[.]version|started|time|cookie|peer|error|evidence|advice|cause|limit)$'

# outline FILE   jq reads 2.0 as 2, so each real number is made 0.5 first
outline()
(
	set -o pipefail
	sed -E 's/((": ?|^ +)-?)[0-9]+[.e][-+0-9e]*([],}]|$)/\10.5\3/g' "$1" |
		jq -nr --arg unordered "${UNORDERED-}" "$OUTLINE" |
		awk -v number="$VARYING_NUMBER" -v text="$VARYING_TEXT" '$2 != "=" || $1 ~ /warm_up_ns$/ {
			print
			next
		}
		$3 ~ /^-?[0-9]/ ? $1 !~ number : $1 !~ text'
)

# observe FILE CLIENT/SERVER COMMAND...   the outline of the JSON that COMMAND leaves
# in $TMP/command.out.  NEAR and FAR tell it which end is "old" and which "new".
observe()
{
	NEAR=${2%/*} FAR=${2#*/} "${@:3}"
	outline "$TMP/command.out" >"$1" || fail "$2 printed no JSON: $(head "$TMP/command.out")"
	has_lines "$1" 5
}

# like_the_release 'CLIENT/SERVER...' COMMAND...   each pair prints all that old/old does
# Some keys and values come by chance, so a line is lost only if old/old has it every
# time, and the pair never.
like_the_release()
{
	local pair try

	observe "$TMP/wanted" old/old "${@:2}"
	for pair in $1; do
		cp "$TMP/wanted" "$TMP/lost"
		for try in {1..6}; do
			observe "$TMP/got" "$pair" "${@:2}"
			narrow "$TMP/lost" not_in "$TMP/got" || continue 2
			observe "$TMP/again" old/old "${@:2}"
			narrow "$TMP/wanted" in "$TMP/again" || fail "the release never repeats itself"
			narrow "$TMP/lost" in "$TMP/again" || continue 2
		done
		fail "client/server $pair lacks these of the release:"$'\n'"$(head -n 40 "$TMP/lost")"
	done
}

# narrow FILE in|not_in OTHER-FILE   keeps those lines, and succeeds if any is left
narrow()
{
	lines_of "$@" >"$TMP/narrowed" || fail "cannot compare with $3"
	mv "$TMP/narrowed" "$1"
	[[ -s $1 ]]
}

# all_arrived   both ends of each direction counted AMOUNT, with nothing lost or damaged
all_arrived()
{
	is "sent, received, lost and corrupt" "$(query '[.runs[]?.directions[] |
		[.sender.bytes, .receiver.bytes, .receiver.lost // 0, .receiver.corrupt // 0]] |
		select(length > 0) | unique')" '[[100000,100000,0,0]]'
}

# ---- saved results

# Gives each number of a run a value of its own, and describes other hardware, so that a
# field which is dropped or mistaken for another shows in the CSV or among diff's changes.
# $n is 1 or 2, for two results that differ in all of them.
ALTER='
def renumber($seed): with_entries(.value = (.key as $key | .value |
	if type == "number" then . + ($key | explode | add) + $seed * $n else . end));
def rename(keys): reduce keys as $key (.; .[$key] = "\($key)-\($n)");
def other_host: rename("kernel", "cpu_model") | .path_mtu = 1400 + $n | .devices[]? |= (
	rename("name", "kind", "upper", "driver", "driver_version", "firmware", "bus", "qdisc") |
	.duplex = ["half", "full"][$n - 1] | .module = ($n == 2) | .mtu = 1490 + $n |
	.speed_bits_per_second = 100000000 * $n | .offloads = (.offloads // [])[$n:] + ["o-\($n)"] |
	.qdiscs = [{kind: "tbf", handle: "1:", place: "root", bits_per_second: (5000000 * $n)}] |
	.pcie = {gigatransfers: (2.5 * $n), lanes: (4 * $n), bits_per_second: 8000000000});
def at($key; change): if .[$key] then .[$key] |= change else . end;
def other_end($seed): renumber($seed) | rename("device", "driver", "kernel") |
	.engine = ["plain", "kernel"][$n - 1] | at("facts"; other_host);
at("runs"; map(.labels.other = "\($n)" | .settings.tos = "\($n)" | at("warm_up_ns"; $n * 1000) |
	.directions[] |= (at("sender"; other_end(1000)) | at("receiver"; other_end(2000)) |
	at("latency"; renumber(3000)) | at("losses"; renumber(4000)) | at("loss_percent"; . + $n) |
	at("limit"; .cause = ["pcie", "loss"][$n - 1]) | at("observers"; map(at("facts"; other_host))) |
	.ceiling_bits_per_second = 94000000 * $n | .ceiling_percent = 12.5 * $n)))'

CELLS='[inputs | [scan("(?:\"[^\"]*\"|[^,\"])*,")]] | .[0] as $header |
	.[1:] | keys[] as $row | .[$row] | keys[] as $i | "row \($row) \($header[$i])\(.[$i])"'

# reading old|new FILE ALTERED-FILE   writes all that this tool makes of them to $TMP/WHO.read
reading()
{
	{
		"${TOOL[$1]}" report --csv "$2" "$3" >"$TMP/csv"
		echo "report exits $?"
		sed 's/$/,/' "$TMP/csv" | jq -nrR "$CELLS" || fail "cannot read $1's CSV" >&3
		"${TOOL[$1]}" diff -J "$2" "$3" >"$TMP/diff"
		echo "diff exits $?"
		jq -r 'del(.sockgen) | .error |= type | tostream | select(length == 2) | tojson' \
			"$TMP/diff" || fail "cannot read $1's diff" >&3
	} 3>&1 >"$TMP/$1.read" 2>"$TMP/$1-reading.err"
}

# opens_whole FILE [PLAIN-FILE]   the second is for jq, where it cannot read the first
opens_whole()
{
	jq --argjson n 1 "$ALTER" "${2:-$1}" >"$TMP/altered.json" || fail "cannot alter ${2:-$1}"
	reading old "$1" "$TMP/altered.json"
	grep -qx 'report exits 0' "$TMP/old.read" || fail "the release refuses $1"
	reading new "$1" "$TMP/altered.json"
	keeps_lines "the reading of $1" "$TMP/old.read" "$TMP/new.read" "${LEAST_READ:-100}"
}
