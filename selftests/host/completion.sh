#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Bash completion, called as Bash calls it.

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"
# shellcheck source=../../packaging/completion.sh
. "$HERE/../packaging/completion.sh"

# offers WORD...   prints what is offered for the last
offers()
{
	COMP_WORDS=(sockgen "$@") COMP_CWORD=$#
	_sockgen sockgen "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

commands_and_dialects()
{
	is "for s" "$(offers s)" 'serve send sink show stop'
	is "for lat" "$(offers lat)" 'lat_tcp lat_udp'
	is "for --v" "$(offers --v)" --version
}

each_command_has_its_own_options()
{
	is serve "$(offers serve --max-r)" --max-rate
	is run "$(offers run far --max-)" '--max-loss --max-p99 --max-added-delay --max-stall'
	is "a setting" "$(offers run --dccp)" '--dccp-ccid --dccp-service'
	is "a letter" "$(offers run -R)" -R
	is "a dialect" "$(offers iperf3 --json)" '--json --json-stream --json-stream-full-output'
	is "no command" "$(offers nothing -)" ''
}

values()
{
	is engine "$(offers run --engine '')" 'auto kernel user plain'
	is datapath "$(offers run --datapath '')" 'socket ip driver'
	is "the peer's" "$(offers run --peer-datapath d)" driver
	is "after =" "$(offers run --protocol = d)" dccp
	is "a file, which is left to Bash" "$(offers run --save '')" ''
	is "no option" "$(offers run '--a/(' '' 2>&1)" ''
}

it_keeps_no_list()
{
	cat >"$TMP/sockgen" <<-'END'
		#!/bin/sh
		printf 'usage: sockgen new\n  -z, --zebra N   stripes\nCommands:\n  new X  it\n\n'
	END
	chmod +x "$TMP/sockgen"
	is command "$(offers n)" new
	is options "$(offers new -)" '-z --zebra'
}

run_cases commands_and_dialects each_command_has_its_own_options values it_keeps_no_list
