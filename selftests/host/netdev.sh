#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# netdev's conventions, and the mistakes that people make first

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"

unset NETIF REMOTE_TYPE REMOTE_ARGS {LOCAL,REMOTE}_V{4,6}

# reaches LOGIN ADDRESS ARGUMENT...
reaches()
{
	rm -f "$TMP/logins"
	exits 0 '' sockgen run "${GENTLY[@]}" -n 1000 "${@:3}"
	is "the login" "$(<"$TMP/logins")" "$1"
	says "$2"
}

the_environment_names_the_peer()
{
	export NETIF=lo REMOTE_TYPE=ssh REMOTE_ARGS='"root@far"' LOCAL_V4=127.0.0.2 REMOTE_V4=127.0.0.3
	reaches root@far 127.0.0.3 --save saved.json
	is "the settings" "$(jq -r '.runs[0].settings | "\(.bind) \(.device)"' saved.json)" '127.0.0.2 lo'
	reaches root@far 127.0.0.4 --to 127.0.0.4
	reaches named 127.0.0.1 ssh:named
	export LOCAL_V6=::1 REMOTE_V6=::1
	reaches root@far 127.0.0.3 -4
	! grep -qs ' lo$' /proc/net/if_inet6 || reaches root@far ::1
	rm "$TMP/logins"
	# It gets this far without the module too.
	sockgen compare -4 -b 1M -n 1000 --repeat 1
	is "compare's login" "$(sort -u "$TMP/logins")" root@far
}

the_file_overrides_the_environment()
{
	export REMOTE_ARGS=other NETIF=lo
	printf '%s\r\n' $'\xef\xbb\xbf# the test bed' '' 'REMOTE_TYPE = "ssh"  # or netns' \
		"export REMOTE_ARGS='far'" REMOTE_V4=127.0.0.3 DISRUPTIVE=no >net.config
	reaches far 127.0.0.3
}

mistakes_in_the_variables_are_named()
{
	exits 2 'name one peer' sockgen run
	NETIF=lo exits 2 'REMOTE_TYPE is in neither' sockgen run
	export NETIF=lo REMOTE_TYPE=ssh REMOTE_ARGS=far
	exits 2 'REMOTE_V4 or REMOTE_V6 is not set' sockgen run
	export REMOTE_V4=127.0.0.1
	exits 2 'REMOTE_V6 is not set' sockgen run -6
	REMOTE_TYPE=telnet exits 2 'it can be ssh or netns' sockgen run
	NETIF=nothing0 exits 2 "no interface named 'nothing0'" sockgen run
	REMOTE_ARGS='"far' exits 2 'closing quote' sockgen run
	printf 'NETIF=lo\nREMOTE_V4\n' >net.config
	exits 2 'net.config: line 2' sockgen run
	printf '\xff\xfeN\0E\0' >net.config
	exits 2 'not text in ASCII or UTF-8' sockgen run
	[[ ! -e $TMP/logins ]] || fail "it logged in"
}

# Any program that runs there will do; static.sh deploys the static one.
a_program_is_deployed_and_removed()
{
	mkdir remote
	export TMPDIR=$PWD/remote
	begin run ssh:far --deploy --peer-program "$SOCKGEN" "${GENTLY[@]}" -t 30 -i 0.1
	eventually has_printed command
	is "agents from the copy" \
		"$(find /proc/[0-9]*/exe -maxdepth 0 -lname "$TMPDIR/* (deleted)" 2>/dev/null | wc -l)" 1
	is "files there" "$(ls -A remote)" ''
	kill -INT "$PID"
	ended "$PID" 1

	exits 1 'ssh failed, or the deployed' sockgen run ssh:dead --deploy --peer-program "$SOCKGEN"
	head -c 100 "$SOCKGEN" >cut-short
	exits 1 'did not run' sockgen run ssh:far --deploy --peer-program cut-short
	is "files there" "$(ls -A remote)" ''
	exits 2 'not a compiled program' sockgen run ssh:far --deploy --peer-program "$TMP/ssh"
	exits 2 'as ssh:HOST' sockgen run 127.0.0.1 --deploy
	mkdir bin && cp "$SOCKGEN" bin
	exits 2 'make static' bin/sockgen run ssh:far --deploy
}

first_mistakes_say_what_to_type()
{
	local port

	sockgen serve 127.0.0.1:0 >"$TMP/serve.out" 2>&1 &
	eventually logged serving
	port=$(sed -n 's/^serving on [0-9.]*:\([0-9]*\).*/\1/p' "$TMP/serve.out")
	kill $! && wait
	exits 1 "refused; start 'sockgen serve' there, or name the peer as ssh:HOST" \
		sockgen run "127.0.0.1:$port"
	exits 2 "type 'sockgen run far', or 'sockgen iperf3 -c far'" sockgen -u -c far -t 1
	exits 2 "type 'sockgen serve', or 'sockgen iperf3 -s'" sockgen -s
	exits 2 "'rum' is not a command" sockgen rum -s
}

help_says_what_each_option_does()
{
	local command

	for command in $(sockgen --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
		exits 0 '' sockgen "$command" --help
		prints '  -h, --help +print this help'
		is "$command's bare references" "$(grep -E '  (same as|like|see) ' "$TMP/command.out")" ''
	done
}

dscp_has_names()
{
	local each

	for each in EF=184 ' af41 =136' cs1=32 46=184; do
		exits 0 '' sockgen run ssh:far "${GENTLY[@]}" -n 1000 --dscp "${each%=*}" -J
		is "the TOS for $each" "$(query '.runs[0].settings.tos | tonumber')" "${each#*=}"
	done
	exits 2 '0 to 63' sockgen run ssh:far --dscp 64
}

the_kselftest_has_kselftests_statuses()
{
	cp "$HERE/sockgen_qualify.sh" .
	exits 4 '' ./sockgen_qualify.sh
	prints 'ok 1 qualify # SKIP .*NETIF.*'
	NETIF=lo exits 4 '' env PATH=/nowhere ./sockgen_qualify.sh
	prints 'ok 1 qualify # SKIP sockgen is not installed'
	# The tool's 2 would be an expected failure there.
	NETIF=lo exits 1 REMOTE_TYPE ./sockgen_qualify.sh
	prints 'TAP version 13'
	prints 'not ok 1 .*'
}

# As kselftest's runner does it, to the whole process group
clean_up_outlasts_sigterms()
{
	cat >test.sh <<-END
		. "$HERE/lib.sh"
		missing_requirement() { :; }
		network_up() { :; }
		clean_up() { touch cleaning; sleep 0.5 && touch clean; }
		waits() { touch waiting; sleep 60; }
		run_cases waits
	END
	set -m
	CASES='' bash test.sh >tap &
	set +m
	eventually test -e waiting
	kill -TERM -- -$!
	eventually test -e cleaning
	kill -TERM -- -$!
	wait
	[[ -e clean ]] || fail "the clean-up was cut short"
	is "the first line" "$(head -n 1 tap)" 'TAP version 13'
}

run_cases the_environment_names_the_peer the_file_overrides_the_environment \
	mistakes_in_the_variables_are_named a_program_is_deployed_and_removed \
	first_mistakes_say_what_to_type help_says_what_each_option_does dscp_has_names \
	the_kselftest_has_kselftests_statuses clean_up_outlasts_sigterms
