#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The first release's tool and module beside today's.  host/release*.sh have all that
# needs no module.
#
# suite: ci
# nics: tulip

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"
# shellcheck source=lib_release.sh
. "$HERE/lib_release.sh"

declare -A CONTROL_PORT=([old]=5300 [new]=5301)

# on_the_old_module COMMAND...
on_the_old_module()
{
	local status

	[[ -e $RELEASED/sockgen.ko ]] || skip "the release's module is built only for guests"
	need_reloading
	swap_module "$RELEASED/sockgen.ko"
	(
		trap end_jobs EXIT
		"$@"
	)
	status=$?
	swap_module "$MODULE"
	((!status)) || exit $status
}

swap_module()
{
	rmdir "$ROOT/test$$"-* 2>/dev/null
	eventually has_no_flows
	eventually rmmod sockgen
	insmod "$1" || fail "cannot load $1"
}

# ---- configfs

# describe_files   prints each file with its mode and first value
describe_files()
{
	local file

	flow fresh "$A"
	cd "$DIR" || exit
	stat -c '%n has mode %a' -- * ../features /sys/module/sockgen/parameters/*
	for file in *; do
		[[ $file == control ]] || echo "$file is $(<"$file")"
	done 2>&1
	sed -E 's/^(version|(max|reserved)_memory) .*/\1/; s/^/feature /' ../features |
		awk '{ print $1, $2; for (i = 3; i <= NF; i++) print $1, $2, $i }'
	cd /
}

# A setting's refusal of an unknown word lists those that it knows.
list_words()
{
	local file word

	flow words "$A"
	for file in $(find "$DIR" -type f -perm -600 | sort); do
		{ echo '?' >"$file"; } 2>/dev/null && continue
		get words write_error
		[[ $VALUE == *'not one of: '* ]] || continue
		VALUE=${VALUE#*one of: }
		for word in ${VALUE//,/}; do
			echo "${file##*/} $word"
		done
	done
}

describe_words()
{
	local file word

	flow spelling "$A"
	while read -r file word; do
		put spelling "$file=$word"
		get spelling "$file"
		echo "$file=$word reads $VALUE"
	done <"$TMP/words"
}

# describe_flows NAME   prints the keys of tx and rx, and the counts that are certain
describe_flows()
{
	local end key

	for end in tx rx; do
		dir $end
		while read -r key VALUE; do
			echo "$1 $end stats has $key"
			[[ ! $key =~ ^(state|end_reason|bytes|datagrams|transactions|lost|corrupt)$ ]] ||
				echo "$1 $end $key is $VALUE"
		done < <(cat "$DIR/stats")
		tr ' ' '\n' <"$DIR/stream_stats" | sed -n "s/\(.*\)=.*/$1 $end stream_stats has \1/p"
		awk -v name="$1 $end" 'NR == 1 { print name, "histogram has", NF }' "$DIR/histogram"
		remove $end
	done
}

describe_stats()
{
	local amount=(count=100 size=1000)

	transfer tcp "${amount[@]}" rate=8M -- verify=1
	describe_flows tcp
	transfer tcp file="$HERE/lib.sh" zerocopy=off
	describe_flows file
	transfer udp "${amount[@]}" rate=8M gso=2 -- verify=1
	describe_flows udp
	transfer tcp "${amount[@]}" role=request -- role=reply size=1000
	describe_flows round-trips
}

# describe_module old|new
describe_module()
{
	[[ $1 == new ]] || list_words >"$TMP/words"
	{
		describe_files
		describe_words
		describe_stats
	} >"$TMP/$1" || fail "cannot describe the $1 module"
}

configfs_keeps_its_files_defaults_and_keys()
{
	(on_the_old_module describe_module old) || { tail -n 3 "$TMP/old"; exit 1; }
	has_lines "$TMP/words" 30
	# Every key that the release could print was seen.
	sed -n 's/^SGEN_STAT([A-Z0-9_]*, \([a-z0-9_]*\),.*/\1/p' "$RELEASED/stats_table.h" >"$TMP/table"
	sed -n 's/.* stats has //p' "$TMP/old" >"$TMP/seen"
	keeps_lines "the sample of flows" "$TMP/table" "$TMP/seen" 40

	(describe_module new) || fail "$(tail -n 3 "$TMP/new")"
	keeps_lines configfs "$TMP/old" "$TMP/new" 400
}

# ---- the tools

# servers old|new...
servers()
{
	local who

	for who; do
		spawn "$who" "$B" "${TOOL[$who]}" serve -p "${CONTROL_PORT[$who]}"
	done
	for who; do
		eventually grep -qs serving "$TMP/$who.out"
	done
}

# call STATUS COMMAND ARGUMENT...   by NEAR's tool, of FAR's server
call()
{
	exits "$1" '' inside "$A" "${TOOL[$NEAR]}" "$2" $B4 -p "${CONTROL_PORT[$FAR]}" "${AMOUNT[@]}" \
		-J "${@:3}"
}

counted_run()
{
	call 0 run --engine kernel --peer-engine kernel "$@"
	all_arrived
}

# run PAIR,... ARGUMENT...   all on the new module
run()
{
	[[ $* != *dccp* ]] || dccp_path
	servers old new
	like_the_release "${1//,/ }" counted_run "${@:2}"
}

counted_compare()
{
	call 0 compare -i 0 "$@"
	all_arrived
	[[ $NEAR != old ]] || cp "$TMP/command.out" "$TMP/saved.json"
}

# With -u, today's has two more runs in each round.
compare()
{
	servers old new
	UNORDERED=yes like_the_release new/new counted_compare "$@"
	opens_whole "$TMP/saved.json"
}

counted_loop()
{
	exits 0 '' "${TOOL[$NEAR]}" run --loop "$1" -u "${AMOUNT[@]}" -J
	all_arrived
}

a_nic_is_described_as_before()
{
	local ports

	ports=$(nic_ports tulip) || skip "there are no cabled cards for tulip; see NICS"
	like_the_release new/new counted_loop "${ports/ /,}"
}

show_flow()
{
	exits 0 '' "${TOOL[$NEAR]}" wait "test$$-rx"
	exits 0 '' "${TOOL[$NEAR]}" show -J "test$$-tx" "test$$-rx"
	is bytes "$(query '[.flows[].stats.bytes]')" '[100000,100000]'
}

both_tools_show_and_stop_flows()
{
	local who

	transfer udp count=100 size=1000 rate=8M
	like_the_release new/new show_flow
	for who in old new; do
		start "$who" "$B" role=sink listen=:5002
		exits 1 '' "${TOOL[$who]}" wait "test$$-$who" --timeout 10ms
		exits 0 '' "${TOOL[$who]}" stop "test$$-$who"
		finish "$who"
	done
}

the_driver_datapath_needs_nothing_of_an_old_server()
{
	local NEAR=new FAR=old

	servers old
	rules "$B" "$TEST_DATA counter name seen"
	counted_run -u --datapath driver --batch 8
	is datapaths "$(query '.runs[0].directions[0] | [.sender.datapath, .receiver.datapath]')" \
		'["driver","socket"]'
	counter "$B" seen
	is "datagrams on the wire" "$PACKETS" 100
	counted_run -u -R --datapath driver
	call 4 run -u --peer-datapath driver
	contains error "$(query .error)" datapath
}

the_new_tool_runs()
{
	local NEAR=new FAR=new

	servers new
	counted_run --bidir --verify
	counted_run -u --bidir --verify
	counted_run --rr
	call 1 run -u --datapath driver
	contains error "$(query .error)" "the loaded module has no 'datapath'"
	transfer udp count=100 size=1000 rate=8M
	show_flow
}

run_release_cases configfs_keeps_its_files_defaults_and_keys \
	'run new/new,old/new --bidir --verify --payload random -O 0.1' \
	'run old/new,new/old -u --bidir --verify --payload random' 'run new/new --rr' \
	'run new/new --protocol dccp --dccp-ccid 3' 'compare --repeat 2' 'compare -u --repeat 1' \
	a_nic_is_described_as_before both_tools_show_and_stop_flows \
	the_driver_datapath_needs_nothing_of_an_old_server 'on_the_old_module the_new_tool_runs'
