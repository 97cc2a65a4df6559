#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The selftests' checks and case runner, for tests that need no root and no
# module.  Each case runs in an empty folder, and every ssh: peer is this
# machine's loopback, but for those named dead*.
#
# shellcheck disable=SC2034 # the tests use these variables

# shellcheck source=../lib_tool.sh
. "$(dirname "$0")/../lib_tool.sh"

SAMPLES=$HERE/host/samples
USER_ENGINES=(--engine user --peer-engine user)
# Far below what any machine can send, so that nothing depends on its speed
GENTLY=("${USER_ENGINES[@]}" -b 1M)

missing_requirement()
{
	local program

	for program in jq "${SOCKGEN:-sockgen}"; do
		command -v "$program" >/dev/null || echo "$program is missing"
	done
}

network_up()
{
	cat >"$TMP/ssh" <<-'END'
		#!/bin/sh
		while [ "$1" != -- ]; do shift; done
		echo "$2" >>"${0%/*}/logins"
		case $2 in dead*) exit 255 ;; esac
		shift 2
		# As on another machine, Ctrl-C does not reach it.
		SSH_CONNECTION='127.0.0.1 1 127.0.0.1 22' exec setsid sh -c "exec $*"
	END
	chmod +x "$TMP/ssh"
	PATH=$TMP:$(dirname "$SOCKGEN"):$PATH
	mkdir "$TMP/work" && cd "$TMP/work" || exit
}

clean_up()
{
	rm -rf "$TMP/work"
}

# says PART...   the last command's output has each
says()
{
	local part

	for part; do
		contains output "$(<"$TMP/command.out")" "$part"
	done
}

# prints PATTERN   as a whole line
prints()
{
	grep -qxE -- "$1" "$TMP/command.out" || fail "no line is '$1' in: $(<"$TMP/command.out")"
}

# begin ARGUMENT...   sockgen in the background, as the last command; sets PID
begin()
{
	# Without job control, the shell would start it with SIGINT ignored.
	set -m
	sockgen "$@" >"$TMP/command.out" 2>"$TMP/command.err" &
	PID=$!
	set +m
}

# has_runs FILE LEAST
has_runs()
{
	[[ $(jq ".runs | length >= $2" "$1" 2>/dev/null) == true ]]
}
