#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# --sweep, --lossless, --frame-size and --save, as far as loopback can show them.

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"

run()
{
	sockgen run ssh:far "${GENTLY[@]}" "$@"
}

every_combination_runs_in_each_round()
{
	exits 0 '' run -k 3 --sweep protocol=tcp,udp --sweep ' --Size = 100, 1k,1024,' --repeat 2 -J
	is order "$(query '[.runs[] | "\(.round) \(.sweep.protocol) \(.directions[0].receiver.bytes)"]')" \
		'["1 tcp 300","1 tcp 3072","1 udp 300","1 udp 3072","2 tcp 300","2 tcp 3072","2 udp 300","2 udp 3072"]'
	is summary "$(query '[.summary[] | [.sweep.size, .runs]]')" \
		'[["100",2],["1024",2],["100",2],["1024",2]]'
	is logins "$(wc -l <"$TMP/logins")" 1

	exits 0 '' run -u -k 3 -l 100 --sweep rate=1M,2500k
	prints ' +rate +received +datagrams/s +loss.*'
	prints ' +2500k +[0-9.]+ .?bit/s +[0-9]+ +0%.*'
	exits 0 '' run -u -k 3 --sweep size=18,512 --csv
	prints 'run,.*,"sweep_size"'
	prints '2,1,"udp",.*,1536,.*,"512"'
}

a_setting_goes_to_the_protocols_that_have_it()
{
	exits 0 '' run -k 1 -l 100 -N --sweep protocol=udp,tcp --sweep mss=500,600 -J
	is settings "$(query '[.runs[] | [.settings.nodelay, .settings.mss, .sweep.mss]]')" \
		'[["0","auto",null],["1","500","500"],["1","600","600"]]'
	exits 2 'dccp_ccid does not apply to tcp' run --sweep protocol=tcp,udp --dccp-ccid 3
}

allowed_cpu()
{
	sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status
}

flags_can_be_swept()
{
	exits 0 '' run -k 2 -l 100 --sweep parallel=1,2 --sweep engine=user,plain -J
	is "-b is for each stream" "$(query '[.runs[] | .settings.rate + .directions[0].sender.engine]')" \
		'["1000000user","1000000plain","2000000user","2000000plain"]'
	exits 0 '' run -k 1 -l 100 --sweep peer-device=lo --sweep "peer-cpus=$(allowed_cpu)" -J
	is "the peer's CPU" "$(query '.runs[0].directions[0].receiver.facts.worker_cpus')" "[$(allowed_cpu)]"
	exits 0 '' run -k 1 -l 100 --sweep bind=127.0.0.2,127.0.0.3 -J
	is sources "$(query '[.runs[].directions[0].streams[0].receiver.peer | split(":")[0]]')" \
		'["127.0.0.2","127.0.0.3"]'
}

a_failure_costs_only_its_point()
{
	exits 1 'congestion=nonesuch: ' run -k 1 -l 100 --sweep congestion=nonesuch,reno --repeat 2 -J
	is outcome "$(query '[[.runs[].directions[0].sender.congestion], [.failures[].sweep]]')" \
		'[["reno","reno"],[{"congestion":"nonesuch"}]]'
	exits 1 'ssh failed' sockgen run ssh:dead --sweep size=100,200,300
	is logins "$(grep -c dead "$TMP/logins")" 1
}

thresholds_apply_to_each_point()
{
	exits 3 'rate=10k: missed min-rate' run -t 0.3 -l 100 --sweep rate=1M,10k --min-rate 50k --ktap
	prints 'ok 2 min-rate to ssh:far at rate=1M'
	prints 'not ok 3 min-rate to ssh:far at rate=10k'
	exits 0 '' run -k 1 -l 100 --sweep protocol=tcp,udp --max-loss 0
}

frame_sizes()
{
	exits 0 '' run -u -k 1 --sweep frame-size=64,1518 -J
	is IPv4 "$(query '[.runs[].directions[0].receiver.bytes]')" '[18,1472]'
	exits 2 'below 82' run -u --to ::1 --frame-size 64
	exits 2 'below 62' run -u --frame-size 61
	exits 2 'is for udp' run --frame-size 64
	exits 2 'exclude each other' run -u --frame-size 64 --sweep size=100
}

a_path_that_loses_nothing_needs_one_trial()
{
	exits 0 '' run -u -l 1000 -b 100k -t 0.2 --lossless --save search.json
	says 'trial 1, ' 'the first trial passed' 'Highest rate without loss'
	is trials "$(jq -c '[.runs[].trial]' search.json)" '[{"number":1,"lossless":true,"best":true}]'
}

mistakes_are_refused_before_any_login()
{
	exits 2 "'colour' is not a setting" run --sweep colour=red
	exits 2 'is not NAME=VALUE' run --sweep size
	exits 2 'has an empty value' run --sweep size=1,,2
	exits 2 "size: 'big' is not a size" run --sweep size=1,big
	exits 2 'size=8: size 8 cannot hold' run -u --sweep size=100,8
	exits 2 'swept twice' run --sweep size=1 --sweep length=2
	exits 2 '1000 combinations' run --sweep "size=$(seq -s, 100)" --sweep "ttl=$(seq -s, 11)"
	exits 2 'the most is 100000' run --sweep "size=$(seq -s, 100)" --repeat 1001
	exits 2 'without a limit' run -t 0 --sweep size=1,2
	exits 2 'add -u' run --lossless
	exits 2 'no -n or -k' run -u --lossless -k 5
	exits 2 'outside the range' run -u --lossless --resolution 0
	exits 2 'the shortest is 2s' run --timeout 1
	exits 1 'No such file or directory' run --save nowhere/result.json
	exits 1 'Is a directory' run --save .
	[[ ! -e $TMP/logins ]] || fail "a peer was troubled"
}

shows_time_left()
{
	grep -qE '[0-9]+ of 200 runs done, about [0-9]+ (s|min) left' "$TMP/command.err"
}

an_interrupt_keeps_what_was_finished()
{
	begin run ssh:far "${GENTLY[@]}" -t 0.3 --sweep "size=$(seq -s, 101 300)" --save long.json
	eventually shows_time_left
	contains forecast "$(<"$TMP/command.err")" '200 runs will take about 60 s'
	kill -INT -- -"$PID"
	ended "$PID" 1
	prints ' +101 +[0-9.]+ .?bit/s.*'
	is saved "$(jq -c '[.error, .runs[0].complete, .summary[0].sweep]' long.json)" \
		'["interrupted",true,{"size":"101"}]'
	is files "$(ls -A)" long.json
}

a_crash_leaves_a_checkpoint_and_the_earlier_file()
{
	echo earlier >long.json
	begin run ssh:far "${GENTLY[@]}" -t 0.1 --repeat 1000 --save long.json
	eventually has_runs long.json.partial 1
	kill -KILL "$PID"
	is "the earlier file" "$(<long.json)" earlier
	exits 0 '' sockgen diff long.json.partial long.json.partial
}

a_closed_pipe_loses_nothing()
{
	run -k 1 -l 100 --repeat 5 --save result.json 2>/dev/null | true
	is runs "$(jq '.runs | length' result.json)" 5
}

a_cut_short_run_replaces_nothing()
{
	echo earlier >result.json
	echo crashed >result.json.partial
	begin run ssh:far "${GENTLY[@]}" -t 100 -i 0.05 --save result.json
	eventually has_printed command
	kill -INT "$PID"
	ended "$PID" 1
	is "the earlier files" "$(cat result.json result.json.partial | xargs)" 'earlier crashed'
	is "the run" "$(jq -c '[.runs[].complete]' result.json.partial.2)" '[false]'
}

saving_writes_what_json_prints()
{
	mkdir kept
	echo earlier >kept/result.json
	chmod 640 kept/result.json
	ln -s kept/result.json link.json
	exits 0 '' run -k 1 -J --save link.json --label $'k=\xff"<'
	cmp "$TMP/command.out" kept/result.json || fail "they differ"
	is "link and mode" "$(stat -c %A link.json kept/result.json | xargs)" 'lrwxrwxrwx -rw-r-----'
	is label "$(query .runs[0].labels.k)" $'"\xef\xbf\xbd\\"<"'
	exits 0 '' run -k 1 --save /dev/stdout
	says ' received' '"version": 1'
}

saving_leaves_a_fifo_and_a_dangling_link_in_place()
{
	mkfifo fifo
	timeout 60 cat fifo >copy.json &
	exits 0 '' run -k 1 --save fifo
	wait $!
	ln -s new.json link.json
	exits 0 '' run -k 1 --save link.json
	is kinds "$(stat -c %F fifo link.json new.json | xargs)" 'fifo symbolic link regular file'
	is runs "$(jq '.runs | length' copy.json new.json | xargs)" '1 1'
}

# Up to 1 KiB can be written, so the check beforehand passes.
with_little_room()
(
	ulimit -f 1
	"$@" >/dev/null
)

no_failure_destroys_an_earlier_file()
{
	echo earlier >result.json
	exits 1 'File too large' with_little_room run -k 1 --save result.json
	exits 1 'left as it was' sockgen run ssh:dead --save result.json
	exits 2 'name one peer' sockgen run --save result.json
	is files "$(grep -r '' .)" ./result.json:earlier
	exits 1 'No space left on device' run -k 1 --save /dev/full -J
	contains error "$(query .error)" 'No space left'
}

run_cases every_combination_runs_in_each_round a_setting_goes_to_the_protocols_that_have_it \
	flags_can_be_swept a_failure_costs_only_its_point thresholds_apply_to_each_point frame_sizes \
	a_path_that_loses_nothing_needs_one_trial mistakes_are_refused_before_any_login \
	an_interrupt_keeps_what_was_finished a_crash_leaves_a_checkpoint_and_the_earlier_file \
	a_closed_pipe_loses_nothing a_cut_short_run_replaces_nothing \
	saving_writes_what_json_prints saving_leaves_a_fifo_and_a_dangling_link_in_place \
	no_failure_destroys_an_earlier_file
