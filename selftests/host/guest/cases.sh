#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: cases.sh CASE...
#
# What an installed sockgen must do in a guest.  Even the checks are the installed ones.
#
# shellcheck disable=SC2119 # serve needs no options here

# shellcheck source=../../lib_tool.sh
. /opt/kselftest/sockgen/lib_tool.sh

BYTES=$((32 << 20))

# A TCP run with the kernel engine at both ends, against nftables' count
carries_tcp()
{
	rules "$B" 'tcp dport 5302 counter name seen'
	measure -n $BYTES --verify "$@"
	expect r sender.engine=kernel receiver.engine=kernel sender.bytes=$BYTES \
		sender.acked_bytes=$BYTES receiver.bytes=$BYTES receiver.corrupt=0
	counter "$B" seen
	within "bytes on the wire" "$OCTETS" $BYTES $((BYTES * 5 / 4))
}

# the_main_job PROGRAM MODULE-FOLDER
the_main_job()
{
	is program "$SOCKGEN" "$1"
	contains module "$(modprobe --show-depends sockgen)" "/$2/sockgen.ko"
	serve
	carries_tcp
}

# The installed selftest finds the installed program, and its peer in the environment.
qualify_and_iperf3()
{
	NETIF=a0 REMOTE_TYPE=netns REMOTE_ARGS=$B REMOTE_V4=$B4 exits 0 '' \
		inside "$A" "$HERE/sockgen_qualify.sh" --only traffic
	contains TAP "$(<"$TMP/command.out")" $'\nok 1 traffic'

	ln -s "$SOCKGEN" "$TMP/iperf3"
	spawn server "$B" "$TMP/iperf3" -s -1 --idle-timeout 60 --json
	eventually listening "$B" tcp 5201
	exits 0 '' inside "$A" "$TMP/iperf3" -c "$B4" -b 0/1000 -J -n 1M
	is result "$(query '[.start.engine, .["end"].sum_received.bytes]')" '["kernel",1048576]'
}

the_installed_program_deploys()
{
	start_sshd
	TARGET=ssh:far carries_tcp --deploy
}

the_static_far_end()
{
	local client=$SOCKGEN

	SOCKGEN=/opt/static/sockgen
	serve
	SOCKGEN=$client
	carries_tcp
}

# Otherwise the static program would try to load libnss_other.so, as the dynamic one does.
static_look_up_ignores_nsswitch()
{
	echo 'hosts: other' >/etc/nsswitch.conf
	echo "$B4 far" >>/etc/hosts
	serve
	inside "$A" "$SOCKGEN" run far -n 1M && fail "nsswitch.conf has no effect on anything"
	exits 0 '' inside "$A" /opt/static/sockgen run far -n 1M
	echo 'hosts: files' >/etc/nsswitch.conf
}

# One case reads the manual, and one the copy of the module.
the_kernels_runner()
{
	local test

	CASES='^(count_and_size|rmmod_with_pages_in_flight|every_section_has_a_case)$' exits 0 '' \
		/opt/kselftest/run_kselftest.sh -t sockgen:tcp.sh -t sockgen:experiments.sh \
		-t sockgen:lifecycle.sh
	for test in tcp experiments lifecycle; do
		grep -qx "ok . selftests: sockgen: $test.sh" "$TMP/command.out" ||
			fail "$test.sh did not pass: $(<"$TMP/command.out")"
	done
}

background_load()
{
	serve
	cd "$TMP" || exit
	REMOTE=$B4 DEV=a0 exits 0 '' inside "$A" bash /folder/load.recipe
	tail -n 1 load.json >end.json
	load_json r end.json
	expect r receiver.bytes=1.. receiver.bytes="${S[r.sender.bytes]}" receiver.corrupt=0
}

# systemd is the init of a container in B, and has only the units that sockgen.service names.
the_unit()
{
	local pid

	echo "SOCKGEN_OPTIONS=--allow $A4 --key-file /etc/sockgen.key" >/etc/default/sockgen
	echo 'sixteen bytes or more' >/etc/sockgen.key
	echo 'a secret' >/etc/shadow
	rmmod sockgen || fail "the module did not unload"
	spawn systemd "$B" unshare --pid --kill-child --mount-proc sh -c \
		'mount -t tmpfs none /run &&
		container=test exec /lib/systemd/systemd --unit=sockgen.service --log-target=console'
	eventually listening "$B" tcp 5301
	pid=$(pidof sockgen)
	contains "the server" "$(<"/proc/$pid/status")" $'CapEff:\t0000000000001000'
	contains "the server" "$(<"/proc/$pid/status")" $'Seccomp:\t2'
	[[ ! -e /proc/$pid/root/etc/shadow ]] || fail "the server sees /etc/shadow"
	touch "/proc/$pid/root/usr/file" && fail "the server can write to /usr"

	carries_tcp --key-file /etc/sockgen.key
	is "the server's facts" "$(query '.runs[0].directions[0].receiver | [.driver, .facts != null]')" \
		'["veth",true]'
	ENGINE=user measure --key-file /etc/sockgen.key -u -R -b 1M -k 100
	expect r sender.engine=user sender.datagrams=100 receiver.datagrams=100
	exits 1 key client "$B4"
	kill -KILL "$PID"
	eventually is_gone "$pid"
}

is_gone()
{
	[[ ! -e /proc/$1 ]]
}

run_cases "$@"
