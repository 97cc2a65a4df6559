#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Who may observe, and what becomes of a run when a peer's facts are missing or wrong.

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"

run()
{
	sockgen run ssh:far "${GENTLY[@]}" "$@"
}

# router ARGUMENT...   a server; sets ROUTER to its address
router()
{
	: >router.log
	sockgen serve 127.0.0.1:0 --engine user "$@" >router.log 2>&1 &
	eventually grep -q serving router.log
	ROUTER=$(sed -n 's/^serving on \([0-9.:]*\),.*/\1/p' router.log)
}

# agent SED-SCRIPT   makes ./agent, whose messages are edited by it
agent()
{
	printf '%s\n' "$1" >edit.sed
	printf '#!/bin/sh\nsockgen "$@" | sed -uE -f edit.sed\n' >agent
	chmod +x agent
}

an_open_server_does_not_observe()
{
	router
	exits 1 "$ROUTER: refused: a server observes only if" run -n 1k --observe "$ROUTER"
	exits 1 'ssh:dead: ssh failed' run -n 1k --observe ssh:dead
}

a_guarded_server_observes_each_run()
{
	router --allow 127.0.0.1
	exits 0 '' run -n 1k --observe "$ROUTER" --observe ssh:other --repeat 2 -O 0.1 -J
	is observers "$(query '[.runs[].directions[0].observers | map([.name, .facts.kernel])] | unique')" \
		"[[[\"$ROUTER\",\"$(uname -r)\"],[\"ssh:other\",\"$(uname -r)\"]]]"
	eventually grep -q 'finished 2 tests' router.log
}

a_run_outlives_its_observer()
{
	agent '/"observed"/ s/.*/nonsense/'
	exits 0 'an observer is gone: ssh:r' run -n 1k --peer-program ./agent --observe ssh:r --repeat 2 -J
	is runs "$(query '[.runs[].directions[0] | [.receiver.bytes, (.observers[0] | has("error"))]]')" \
		'[[1024,true],[1024,true]]'
}

an_older_agent_has_no_facts()
{
	agent 's/"facts":/"unheard_of":/'
	exits 0 '' run -u -l 100 -t 0.3 --peer-program ./agent -J
	is result "$(query '.runs[0].directions[0] | [(.sender, .receiver | has("facts")),
		(.losses | add) == .receiver.lost, (.limit.cause | type)]')" '[true,false,true,"string"]'
}

facts_cannot_drive_the_terminal()
{
	agent 's/"(name|qdisc|kernel)":"/&\\u001b[2J/g'
	exits 0 '' run -n 1k --peer-program ./agent
	says '?[2Jlo:'
	! grep -q $'\e' "$TMP/command.out" || fail "an escape was printed"
}

run_cases an_open_server_does_not_observe a_guarded_server_observes_each_run \
	a_run_outlives_its_observer an_older_agent_has_no_facts facts_cannot_drive_the_terminal
