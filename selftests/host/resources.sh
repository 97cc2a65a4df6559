#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Memory, descriptors and keep-alives, and intervals that are each one span of time.

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"
# shellcheck source=../lib_intervals.sh
. "$HERE/lib_intervals.sh"

run()
{
	sockgen run ssh:far "${GENTLY[@]}" "$@"
}

# agent SHELL-TEXT   makes ./agent, which is that
agent()
{
	printf '#!/bin/bash\n%s\n' "$1" >agent
	chmod +x agent
}

# has_lines LEAST
has_lines()
{
	(($(wc -l <"$TMP/command.out") >= $1))
}

kilobytes_of()
{
	awk '/^RssAnon/ { print $2 }' "/proc/$1/status"
}

# memory_is_flat LINES-FIRST LINES-MORE ARGUMENT...   a kept interval takes over 600 bytes
memory_is_flat()
{
	local before

	begin run ssh:far "${GENTLY[@]}" -t 0 -i 0.01 "${@:3}"
	POLL=0.1 eventually has_lines "$1"
	before=$(kilobytes_of "$PID")
	POLL=0.1 eventually has_lines $(($1 + $2))
	within "growth in kB" $(($(kilobytes_of "$PID") - before)) -1000 100
	kill -INT "$PID"
	ended "$PID" 0
}

text_keeps_nothing()
{
	memory_is_flat 20 300
	lines_follow_on
}

json_lines_are_whole_and_their_summary_is_thinned()
{
	memory_is_flat 500 300 --json-stream
	contains message "$(<"$TMP/command.err")" 'intervals are merged, up to 2 into one'
	is merged "$(of_direction .intervals_merged)" 2
	is "intervals in the last line" "$(of_direction '.intervals | length')" \
		$((($(grep -c '"event":"interval"' "$TMP/command.out") + 1) / 2))
	intervals_add_up
	intervals_line_up 10
}

round_trips_have_a_line_for_each_time()
{
	exits 0 '' run --rr -b 10k -t 1
	lines_follow_on
	is lines "$(grep -c 'round trips/s' "$TMP/command.out")" 1
}

# a_held_up_end_still_lines_up ARGUMENT...
a_held_up_end_still_lines_up()
{
	agent 'echo $$ >pid; exec sockgen "$@"'
	begin run ssh:far "${GENTLY[@]}" -l 1000 -t 1.5 -i 0.1 --json-stream --peer-program ./agent "$@"
	eventually has_lines 1
	kill -STOP "$(<pid)"
	sleep 0.5
	kill -CONT "$(<pid)"
	ended "$PID" 0
	intervals_add_up
	intervals_line_up 100
	is "both ends have the long interval" \
		"$(of_direction 'any(.intervals[]; .sender.elapsed_ns > 4e8 and .receiver.elapsed_ns > 4e8)')" true
}

an_older_agent_is_not_told_of_the_start()
{
	agent 'tee heard | sockgen "$@" | sed -u "s/,\"began\":true//"'
	exits 0 '' run -t 0.3 -i 0.1 -J --peer-program ./agent
	intervals_add_up
	is messages "$(jq -r .type heard | grep -v ping | xargs)" 'hello listen start start'
}

# The receiver's own time ends early, as an older release's does when the link dies.
plots_show_empty_intervals()
{
	local python=${SOCKGEN_PYTHON:-/usr/bin/python3}

	"$python" -c 'import matplotlib' 2>/dev/null || skip "$python has no matplotlib"
	is points "$(PYTHONPATH=$HERE/../tools/report "$python" -B - <<-'END'
		import results, timeline
		steps = (0, 1, 0), (1, 1, 5), (2, 15, 0), (17, 1, 5), (18, 1, 0), (19, 1, 0)
		intervals = [{"receiver": {"start_ns": 1e9 * start, "elapsed_ns": 1e9 * span,
		                           "bits_per_second": rate}} for start, span, rate in steps]
		direction = results.Node({"sender": {"elapsed_ns": 19e9}, "receiver": {"elapsed_ns": 17e9},
		                          "intervals": intervals})
		print(*(f"{time:g}:{rate:g}" for time, rate in timeline.line_of(direction, timeline.RECEIVED)))
	END
	)" '1:0 2:5 3:0 17:0 18:5 19:0'
}

closed_standard_descriptors()
{
	run -t 0.3 -i 0.1 --save closed.json <&- >&- 2>&-
	is status $? 0
	run -t 0.3 -i 0.1 --save closed2.json >&- 2>&-
	is status $? 0
	is complete "$(jq -sc 'map(.runs[0].complete)' closed.json closed2.json)" '[true,true]'
}

# with_files SOFT HARD ARGUMENT...   sockgen, which cannot raise the hard limit
with_files()
{
	local drop=()

	((EUID)) || drop=(setpriv --bounding-set -sys_resource)
	prlimit --nofile="$1:$2" "${drop[@]}" sockgen "${@:3}"
}

the_file_limit_is_raised_or_named()
{
	local far=(run ssh:far "${USER_ENGINES[@]}" --rate 1M -t 0.1)

	exits 0 '' with_files 64 512 "${far[@]}" -P 100
	exits 1 '100 streams need more than 200 open files; the limit is 128 (ulimit -Hn)' \
		with_files 64 128 "${far[@]}" -P 100
	exits 1 'the limit is 256 (ulimit -Hn)' with_files 64 256 "${far[@]}" -P 100 -O 0.1
}

# Sets PORT to the one that the last command listens on.
find_port()
{
	PORT=$(ss -Hltnp | sed -n "s/.* 127.0.0.1:\([0-9]*\) .*pid=$PID,.*/\1/p")
	[[ $PORT ]]
}

no_peer_is_left()
{
	[[ ! $(ss -Htn "sport = $PORT") ]]
}

a_persistent_sink_outlasts_the_file_limit()
{
	begin sink 127.0.0.1:0 --persist --engine user -J
	eventually find_port
	# Once this peer has been served, the engine has made all its own descriptors.
	echo 1234 >"/dev/tcp/127.0.0.1/$PORT"
	eventually no_peer_is_left
	prlimit --pid "$PID" --nofile=4:
	echo 1234 >"/dev/tcp/127.0.0.1/$PORT"
	sleep 0.5
	prlimit --pid "$PID" --nofile=256:
	eventually no_peer_is_left
	kill -INT "$PID"
	ended "$PID" 0
	is bytes "$(of_direction .receiver.bytes)" 10
	is "an accept failed" "$(of_direction '.receiver.failed_streams > 0')" true
}

# The server would give up after 2 s, while the runner waits for a login.
a_slow_login_keeps_the_other_end_alive()
{
	: >server.log
	sockgen serve 127.0.0.1:0 --engine user --timeout 2 >server.log 2>&1 &
	eventually grep -q serving server.log
	agent 'sleep 3; exec sockgen "$@"'
	exits 0 '' sockgen run "$(sed -n 's/^serving on \([0-9.:]*\),.*/\1/p' server.log)" \
		"${GENTLY[@]}" -n 1k --observe ssh:router --peer-program ./agent
}

too_many_runs_for_a_file_are_told_at_once()
{
	begin run ssh:far "${GENTLY[@]}" -n 1k --repeat 10000 --sweep size=1,2,3,4,5,6,7,8,9,10 --save many.json
	eventually grep -q 'such runs from a file; this will have 100000' "$TMP/command.err"
	kill -INT "$PID"
	ended "$PID" 1
}

run_cases text_keeps_nothing json_lines_are_whole_and_their_summary_is_thinned \
	round_trips_have_a_line_for_each_time a_held_up_end_still_lines_up \
	'a_held_up_end_still_lines_up -u -R' an_older_agent_is_not_told_of_the_start \
	plots_show_empty_intervals closed_standard_descriptors the_file_limit_is_raised_or_named \
	a_persistent_sink_outlasts_the_file_limit \
	a_slow_login_keeps_the_other_end_alive too_many_runs_for_a_file_are_told_at_once
