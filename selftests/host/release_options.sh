#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The commands, options, CSV columns and exit statuses of the first release.
#
# suite: ci

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"
# shellcheck source=../lib_release.sh
. "$HERE/lib_release.sh"

# They end each probe, so that nothing runs even if an option takes one for its value.
UNKNOWN=(--no-such-option --nor-this-one)
# One of these suits each option; the first is for those that take no value.
VALUES=('' 2 90 1000 1s auto 127.0.0.1 user a=b 5000-5001 K tcp pktgen zero)

# Those in its help, the dialects too
released_commands()
{
	"${TOOL[old]}" --help |
		sed -nE '/^Commands:/,/^$/ s/^  ([a-z]+) .*/\1/p; s/.*flags and wire: //p' | tr ' ' '\n'
}

# options_in_help old|new COMMAND
options_in_help()
{
	"${TOOL[$1]}" "$2" --help | grep -oP '(?<=^|[ [(])--?[A-Za-z0-9][a-z0-9-]*+(?<!-)' | sort -u
}

# accepts old|new COMMAND WORD   the complaint is then about what follows the word
accepts()
{
	COMPLAINT=$("${TOOL[$1]}" "${@:2}" "${UNKNOWN[@]}" 2>&1 </dev/null)
	[[ $COMPLAINT == *"${USUAL[$1]}"* ]]
}

# word_for COMMAND OPTION   sets WORD to a form of the option that the release accepts
word_for()
{
	local value

	for value in "${FOUND[$2]-}" "${VALUES[@]}"; do
		WORD=$2$value
		[[ $2 != --* || ! $value ]] || WORD=$2=$value
		FOUND[$2]=$value
		! accepts old "$1" "$WORD" || return 0
	done
	return 1
}

# keeps_abbreviations COMMAND   a new option must not make one ambiguous
keeps_abbreviations()
{
	local option

	for option in $(comm -13 old.options new.options | grep '^--'); do
		while option=${option%?} && [[ $option != -- ]]; do
			[[ $(grep -c -- "^$option" old.options) == 1 ]] || continue
			word_for "$1" "$option" || continue
			accepts new "$1" "$WORD" || fail "$1 $WORD: $COMPLAINT"
			echo "$1 $option" >>abbreviations
		done
	done
}

# keeps_options COMMAND   adds to the file "kept", or "unused" if the release refuses one
keeps_options()
{
	local who option

	for who in old new; do
		# Without the program's name, which iperf3 -J leaves out
		USUAL[$who]=$("${TOOL[$who]}" "$1" "${UNKNOWN[@]}" 2>&1 </dev/null |
			sed -E 's/^[^:]*: (error - )?//; q')
		contains "$who's complaint about $1" "${USUAL[$who]}" "${UNKNOWN[0]}"
		options_in_help $who "$1" >"$who.options"
	done
	# Since any prefix of an option is accepted, --timeout could pass for a lost --time.
	keeps_lines "the help of $1" old.options new.options 2

	# The help leaves out the settings' own spelling, and most of iperf3's long names.
	grep -xE -- "--($(sed -n 's/^SGEN_SETTING(\([a-z]*_[a-z]*\),.*/\1/p' \
		"$RELEASED/source/kmod/core/settings_table.h" | tr '_\n' '-|'))" old.options |
		sed 's/\([a-z]\)-/\1_/' >unlisted
	[[ $1 != iperf3 ]] || sed -nE "s/^\t\{ ('.', |0, )?\"([a-z0-9-]+)\".*/--\2/p" \
		"$RELEASED"/source/tools/dialects/iperf3/{options,params}.c >>unlisted
	while read -r option; do
		if word_for "$1" "$option"; then
			accepts new "$1" "$WORD" || fail "$1 $WORD: $COMPLAINT"
			echo "$1 $option" >>kept
		else
			echo "$1 $option" >>unused
		fi
	done < <(sort -u old.options unlisted | grep -vxE -- '-h|--help')
	keeps_abbreviations "$1"
}

every_command_takes_its_options()
{
	local -A USUAL FOUND
	local command

	released_commands >commands
	has_lines commands 17
	"${TOOL[new]}" --help >help
	for command in $(<commands); do
		grep -qw "$command" help || fail "the help does not name $command"
		keeps_options "$command"
	done
	has_lines kept 500
	has_lines abbreviations 10
	# The three programs of lmbench share one help.
	is "options that were never tried" "$(xargs <unused)" 'lat_tcp -M lat_udp -M'
	note "$(wc -l <kept) options of $(wc -l <commands) commands"
}

# header old|new ARGUMENT...   prints the columns of the CSV, numbered
header()
{
	"${TOOL[$1]}" "${@:2}" --csv 2>/dev/null | head -n 1 | tr , '\n' | nl
}

# The fixed columns keep their places.  Those that follow them are found by name.
csv_columns_keep_their_order()
{
	local command who

	for command in run compare matrix report; do
		header old "$command" >old.columns
		header new "$command" >new.columns
		keeps_lines "the CSV of $command" old.columns new.columns 40
	done
	for who in old new; do
		header $who run ssh:far --peer-program "${TOOL[$who]}" "${GENTLY[@]}" \
			-u --lossless -t 0.1 --label a=b --sweep size=100 | cut -f2 >"$who"
	done
	is "the columns of a search" "$(lines_of new in old)" "$(<old)"
	is "its label, sweep and trial" "$(grep -oE '^"[a-z]+' old | uniq | xargs -d '\n')" \
		'"label "sweep "trial'
}

# same_status ARGUMENT...   adds the status to the file "seen"
same_status()
{
	"${TOOL[old]}" "$@" >/dev/null 2>&1 </dev/null
	echo $? >>seen
	exits "$(tail -n 1 seen)" '' "${TOOL[new]}" "$@" </dev/null
}

exit_statuses_stay()
{
	local far=(run ssh:far "${GENTLY[@]}" -n 1k) line words

	jq '.runs |= [.[0], .[0], .[0]]' "$SAMPLES/sweep.json" >fast.json
	jq '.runs[].directions[0].receiver.bits_per_second /= 2' fast.json >slow.json
	head -c 1000 fast.json >short.json
	same_status
	while read -r line; do
		read -ra words <<<"$line"
		SOCKGEN_PYTHON=./absent same_status "${words[@]}"
	done <<-END
		--help
		-h
		help
		--version
		no-such-command
		run --help
		run
		run ssh:dead
		${far[*]}
		${far[*]} --ktap --min-rate 1k
		${far[*]} --ktap --min-rate 1T
		${far[*]} --rr --max-p99 1us
		${far[*]} --max-loss 1
		${far[*]} -R --bidir
		${far[*]} -J --csv
		${far[*]} --size 0
		${far[*]} --gso 2
		${far[*]} --sweep unheard-of=1
		${far[*]} --sweep bitrate=1M --sweep window=64k --sweep omit=0 --sweep peer-engine=user
		${far[*]} --sweep engine=plain --sweep peer-cpus=auto --sweep peer-device=lo
		${far[*]} --file absent
		${far[*]} --save absent/file.json
		${far[*]} --congestion unheard-of
		${far[*]} --engine kernel
		${far[*]} --peer-engine kernel
		compare ssh:far -n 1k --repeat 1
		matrix ssh:a
		matrix ssh:a ssh:dead ${GENTLY[*]} -n 1k
		send
		serve 127.0.0.1:0 --key-file absent
		show no-such-flow
		wait no-such-flow
		diff fast.json
		diff fast.json fast.json
		diff fast.json slow.json
		diff slow.json fast.json
		diff fast.json short.json
		diff fast.json $SAMPLES/round-trips.json
		report fast.json
		report fast.json --csv
		report short.json --csv
		report fast.json -o page.html
		iperf3 --version
		iperf3
		ttcp -t
		nttcp -l
		lat_tcp
	END
	is "the statuses that were seen" "$(sort -u seen | xargs)" \
		"$("${TOOL[old]}" --help | sed -n '/^Exit status/,$p' | grep -oE '[0-9]+' | xargs)"
}

run_release_cases every_command_takes_its_options csv_columns_keep_their_order exit_statuses_stay
