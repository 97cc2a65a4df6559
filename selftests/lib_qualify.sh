#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the selftests of sockgen qualify share.
#
# shellcheck disable=SC2034 # the tests use these variables

# shellcheck source=lib_tool.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib_tool.sh"

# For each of testnic's bugs: the case that must catch it, and a part of what that must say
declare -A CATCHES=(
	[stale_buffer]='traffic were not as the payload setting says'
	[drops_length]='sizes the sizes affected were 983'
	[short_frags]='frags the sizes affected were 17, 18'
	[many_frags]='frags frags=13'
	[lost_doorbell]='doorbell only after the next request'
	[tso_last_segment]='offload-tso with tso=on: TCP'
	[tso_small_mss]='small-mss no counter shows a drop'
	[tso_falls_back]='offload-tso the stack did the work in software'
	[zero_checksum]='checksum-zero UDP over IPv6'
	[bad_checksum_good]='checksum-bad wrong checksums were accepted'
	[resize_no_wake]='load-rings was stopped by the driver'
	[dead_rx_queue]='load-channels channels='
	[bql_not_reset]='load-link was stopped by BQL'
	[mtu_warning]='load-mtu testnic_change_mtu'
	[mtu_small_buffers]='load-mtu the sizes affected were 89'
	[xdp_truncates]='load-xdp xdp=on under load'
	[counters_reset]='monotonic after link=flap: rx_packets went from'
	[miscounts]='counters rx_packets moved by 8'
)

# loop_of DRIVER   sets LOOP to the options that qualify the first of its two cards
loop_of()
{
	local ports

	read -ra ports < <(nic_ports "$1")
	((${#ports[@]})) || skip "there are no cabled cards for $1; see NICS"
	LOOP=(--loop "${ports[0]},${ports[1]}")
}

# qualifies STATUS COMMAND...   with -J; shows every case if the status is another
qualifies()
{
	local status

	"${@:2}" -J >"$TMP/command.out" 2>"$TMP/command.err"
	status=$?
	[[ $status == "$1" ]] || fail "exit status $status, wanted $1: $(query '.qualification.cases[]?')"
}

# cases_that RESULT   prints their names
cases_that()
{
	jq -r --arg result "$1" '[.qualification.cases[] | select(.result == $result).name] | join(" ")' \
		"$TMP/command.out"
}

# is_caught BUG
is_caught()
{
	local name evidence

	read -r name evidence <<<"${CATCHES[$1]}"
	loop_of testnic
	plant "$1"
	qualifies 3 "$SOCKGEN" qualify "${LOOP[@]}" --only "$name"
	note "$1: $(query '.qualification.cases[0] | .seen')"
	contains "the failure" "$(query '.qualification.cases[0] | [.expected, .seen, .log]')" "$evidence"
	is "the command" "$(query '.qualification.cases[0].repeat')" \
		"\"$SOCKGEN qualify ${LOOP[*]} --only $name\""
}

# settings_of NAMESPACE DEVICE   prints all that qualify changes
settings_of()
{
	inside "$1" sh -c "ethtool -g $2; ethtool -l $2; ethtool -c $2; ethtool -k $2
		ip -br address show $2; ip -d link show $2; ip -6 route; ip route; ip neighbor" 2>&1
}
