#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# iperf3's less common options, and the command lines of the harnesses that drive it

# shellcheck source=lib_loopback.sh
. "$(dirname "$0")/lib_loopback.sh"

# every_option_is_known WHO   by the real program's own help
every_option_is_known()
{
	local option count=0

	program "$1" iperf3
	cd "$TMP" || exit
	for option in $("${PROGRAM[@]}" --help | grep -oE -e '^ +(-[[:alnum:]], *)?--[a-z0-9-]+' |
		grep -oE -e '-[-a-zA-Z0-9]+'); do
		# With -v nothing runs, even if the option takes the first for its value.
		"$SOCKGEN" iperf3 "$option" -v -v 2>&1 | grep 'is not supported; see' && fail "$option is unknown"
		count=$((count + 1))
	done
	within "options" $count 85 200
}

every_option_is_explained()
{
	exits 0 '' "$SOCKGEN" iperf3 --help
	within "options" "$(grep -c '^  -' "$TMP/command.out")" 60 100
	is "bare options" "$(grep '^  -' "$TMP/command.out" | grep -vE '[^ ]  +[^ ]+ [^ ]+')" ''
}

abbreviations_still_work()
{
	server ours iperf3 tcp --ser --one -B "$FAR" -p "$PORT"
	call 0 ours iperf3 -c "$FAR%lo" -p "$PORT" --tim 0.1 --json-s --pa 2 -b 1M
	is "streams" "$(jq -s '.[0].data.test_start.num_streams' <<<"$OUT")" 2
}

harmless_options_change_nothing()
{
	iperf3_pair debian ours -u -k 20 -l 1000 -b 8M/1 -M 1000 -N -C reno --pacing-timer 100 -d \
		--snd-timeout 1000 --cntl-ka=5/1/3 --skip-rx-copy --nstreams 2 -X "$FAR" --dscp EF \
		--fq-rate 1k --no-fq-socket-pacing --use-pkcs1-padding
	holds '.end.sum_sent.bytes == 20000' '.end.sum.lost_packets == 0' \
		'.start.test_start | .tos == 184 and .fqrate == 0'
}

# lnst SERVER-WHO CLIENT-WHO   as lnst/Tests/Iperf.py has them, with an amount for its time
lnst()
{
	local test

	for test in '-M 1000 -P 2' --udp; do
		server "$1" iperf3 tcp -s -B "$FAR" -J -p "$PORT" -1
		# shellcheck disable=SC2086 # several words
		call 0 "$2" iperf3 -c "$FAR" -b 0/1000 -J -n 100k $test -l 1024 -p "$PORT"
		holds '.start.test_start.target_bitrate == 0' '.end.sum_sent.bytes >= 102400'
		served
		holds '.intervals | length > 0' '.end.streams != null' '.start.timestamp.timesecs > 0' \
			'.end.cpu_utilization_percent.host_total >= 0'
	done
}

# The files are as pScheduler writes them.
make_login()
{
	command -v openssl >/dev/null || skip "openssl is missing"
	openssl genrsa -traditional -out "$TMP/private-key" 2048
	openssl rsa -in "$TMP/private-key" -pubout -out "$TMP/public-key"
	echo "ps,$(printf '{ps}a#b%%c' | sha256sum | cut -d' ' -f1)" >"$TMP/credentials"
	GUARDED=(--authorized-users-path "$TMP/credentials" --rsa-private-key-path "$TMP/private-key")
	LOGIN=(--rsa-public-key-path "$TMP/public-key" --username ps)
	export IPERF3_PASSWORD='a#b%c'
}

# pscheduler SERVER-WHO CLIENT-WHO   as pscheduler-tool-iperf3 has them
pscheduler()
{
	make_login
	[[ $1 != debian ]] || LOGIN+=(--use-pkcs1-padding)
	[[ $2 != debian ]] || GUARDED+=(--use-pkcs1-padding)
	server "$1" iperf3 tcp -s -1 --idle-timeout 30 --json -p "$PORT" -B "$FAR" "${GUARDED[@]}"
	call 0 "$2" iperf3 -p "$PORT" -4 -B "$FAR" -c "$FAR" -t 1 --json -i 1 -b 8000000 \
		"${LOGIN[@]}"
	holds '.end.sum_received.bytes > 0' '.error == null'
	ended "$SERVER" 0
}

an_idle_server_exits()
{
	promptly 3000 call 0 ours iperf3 -s -1 --idle-timeout 1 --json -p "$PORT" -B "$FAR"
	is "the output" "$OUT$ERR" ''
}

strangers_are_refused()
{
	make_login
	printf '\xef\xbb\xbf%s\r\n' "$(<"$TMP/credentials")" >"$TMP/saved"
	mv "$TMP/saved" "$TMP/credentials"
	server ours iperf3 tcp -s -1 -J -p "$PORT" -B "$FAR" "${GUARDED[@]}"
	call 1 debian iperf3 -c "$FAR" -p "$PORT" -n 1k
	contains "without a login" "$ERR" 'authorization failed'
	IPERF3_PASSWORD=other call 1 ours iperf3 -c "$FAR" -p "$PORT" -n 1k "${LOGIN[@]}"
	contains "with another password" "$ERR" 'authorization failed'
	call 1 ours iperf3 -c "$FAR" -p "$PORT" -n 1k "${LOGIN[@]}" --username other
	is "refusals" "$(grep -c 'password is wrong' "$TMP/server.err")" 2

	printf 'user: ps\npwd:  %s\nts:   %d' "$IPERF3_PASSWORD" $((EPOCHSECONDS - 60)) |
		openssl pkeyutl -encrypt -pubin -inkey "$TMP/public-key" -pkeyopt rsa_padding_mode:oaep |
		base64 -w0 >"$TMP/token"
	printf '%036d\0\0\0\1\150{"authtoken":"%s"}' 0 "$(<"$TMP/token")" >"/dev/tcp/$FAR/$PORT"
	eventually grep -q 'clocks differ' "$TMP/server.err"

	call 0 ours iperf3 -c "$FAR" -p "$PORT" -n 1k "${LOGIN[@]}"
	served
	holds '.end.sum_received.bytes > 0'
	refuses iperf3 'go together' -s -B "$FAR" "${GUARDED[@]::2}"
	refuses iperf3 'no unencrypted private RSA key' -s -B "$FAR" "${GUARDED[@]::3}" "$TMP/public-key"
}

# a_file_arrives SERVER-WHO CLIENT-WHO
a_file_arrives()
{
	head -c 300001 /dev/urandom >"$TMP/data"
	ENGINE=auto
	server "$1" iperf3 tcp -s -1 -B "$FAR" -p "$PORT" -F "$TMP/copy"
	call 0 "$2" iperf3 -c "$FAR" -p "$PORT" -F "$TMP/data" -b 20M
	ended "$SERVER" 0
	cmp "$TMP/data" "$TMP/copy" || fail "other bytes came"
}

files_in_reverse_and_in_trouble()
{
	head -c 300000 /dev/urandom >"$TMP/data"
	server ours iperf3 tcp -s -1 -B "$FAR" -p "$PORT" -F "$TMP/data"
	call 0 ours iperf3 -c "$FAR" -p "$PORT" -R -n 300000 -l 1000 -F "$TMP/copy"
	cmp "$TMP/data" "$TMP/copy" || fail "other bytes came"
	ended "$SERVER" 0
	iperf3_pair ours ours -F "$TMP/data" -t 1000 -P 3
	holds '.end.sum_received.bytes == 300000'

	server ours iperf3 tcp -s -1 -B "$FAR" -p "$PORT" -F /dev/full
	call 1 ours iperf3 -c "$FAR" -p "$PORT" -F "$TMP/data"
	ended "$SERVER" 1
	contains "the server's message" "$(<"$TMP/server.err")" "cannot write '/dev/full': No space"
	server ours iperf3 tcp -s -1 -B "$FAR" -p "$PORT"
	refuses iperf3 "cannot read '$TMP/none'" -c "$FAR" -p "$PORT" -F "$TMP/none"
}

the_server_keeps_iperf3s_limits()
{
	server ours iperf3 tcp -s -B "$FAR" -p "$PORT" --server-bitrate-limit 2M/0.5 \
		--server-max-duration 5
	call 1 debian iperf3 -c "$FAR" -p "$PORT" -t 1 -b 1.5M -P 2
	contains "a rate that is asked for" "$ERR" 'total required bandwidth is larger than server limit'
	call 1 ours iperf3 -c "$FAR" -p "$PORT" -t 5 -w 4k -l 100 -N
	contains "a rate that is reached" "$ERR" 'rate is above its limit'
	call 1 ours iperf3 -c "$FAR" -p "$PORT" -t 5 -O 1 -b 1M
	contains "a long test" "$ERR" 'too long'
	call 1 ours iperf3 -c "$FAR" -p "$PORT" -t 1 -b 1M -A 0,1023
	contains "a CPU that is not there" "$ERR" 'cannot use that CPU'
	call 0 ours iperf3 -c "$FAR" -p "$PORT" -t 1 -b 1M
}

runs_on()
{
	grep -qsx "Cpus_allowed_list:.$2" /proc/"$1"/task/*/status
}

the_client_picks_both_cpus()
{
	local cpu

	cpu=$(sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status)
	server ours iperf3 tcp -s -1 -B "$FAR" -p "$PORT"
	spawn client - "${PROGRAM[@]}" -c "$FAR" -p "$PORT" -b 1M -A "$cpu,$cpu"
	eventually runs_on "$SERVER" "$cpu"
	eventually runs_on "$PID" "$cpu"
}

# gsro SERVER-WHO CLIENT-WHO
gsro()
{
	local direction

	for direction in '' -R; do
		iperf3_pair "$@" -u --gsro -n 100000 -l 1000 -b 16M $direction
		holds '.end.sum_received.bytes > 0' '.end.sum.lost_packets == 0'
	done
}

more_output()
{
	server ours iperf3 tcp -s -B "$FAR" -p "$PORT" --timestamps='%Y> '
	call 0 ours iperf3 -c "$FAR" -p "$PORT" -n 1k --timestamps='%Y> '
	is "lines without the time" "$(grep -hv "^$(date +%Y)> " "$TMP"/{command,server}.out)" ''
	call 0 ours iperf3 -c "$FAR" -p "$PORT" -n 1k --json-stream --json-stream-full-output \
		--get-server-output
	is "the output" "$(jq -cs 'map(.event // (.intervals | length))' <<<"$OUT")" \
		'["start","interval","end","server_output_text",1]'
}

run_cases 'every_option_is_known '{debian,peer} every_option_is_explained abbreviations_still_work \
	harmless_options_change_nothing {lnst,pscheduler}' '{'debian ours','ours debian'} \
	'pscheduler '{'peer ours','ours peer'} \
	an_idle_server_exits strangers_are_refused \
	'a_file_arrives '{'debian ours','ours debian'} files_in_reverse_and_in_trouble \
	the_server_keeps_iperf3s_limits the_client_picks_both_cpus \
	'gsro '{'ours ours','peer ours','ours peer'} more_output
