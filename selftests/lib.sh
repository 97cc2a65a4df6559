#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the selftests share.  Each case runs in a subshell, on a network of its
# own, and ends at its first failed check:
#
#   namespace $A                  namespace $B
#   a0 192.0.2.1  2001:db8::1 --- b0 192.0.2.2  2001:db8::2
#
# shellcheck disable=SC2034 # the tests use these variables

export LC_ALL=C
PATH=$PATH:/usr/sbin:/sbin

HERE=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
SOCKGEN=${SOCKGEN:-$HERE/../tools/sockgen}
[[ -x $SOCKGEN ]] || SOCKGEN=$(command -v sockgen)
PEER=$HERE/peer
MODULE=$HERE/../sockgen.ko
ROOT=/sys/kernel/config/sockgen
KSFT_XFAIL=2
KSFT_SKIP=4

A=sockgen-$$-a
B=sockgen-$$-b
A4=192.0.2.1
B4=192.0.2.2
A6='[2001:db8::1]'
B6='[2001:db8::2]'
# nftables matches: a UDP datagram with pktgen's header, and an end marker
DATA='udp dport 5001 @th,64,32 0xbe9be955'
MARKER='udp dport 5001 @th,64,32 0x736f636b'

is_slow()
{
	[[ $KSFT_MACHINE_SLOW == yes ]]
}

# Deadlines only catch hangs, so they are generous.
PATIENCE=30
# Divides a rate that the machine must keep up with
SLOWER=1
# Seconds between looks, each of which takes CPU time from the flows
POLL=0.02
! is_slow || PATIENCE=90 SLOWER=5 POLL=0.2

# The figures that were last read: ${S[flow.key]}
declare -A S

# shellcheck source=lib_network.sh
. "$HERE/lib_network.sh"
# shellcheck source=lib_module.sh
. "$HERE/lib_module.sh"

# ---- checks

fail()
{
	echo "$*"
	exit 1
}

skip()
{
	echo "$*" >"$TMP/skip"
	exit $KSFT_SKIP
}

# xfail REASON   the machine is too slow for a bound; like a skip, this is no pass
# The case goes on, and a later check can still fail it.
xfail()
{
	[[ -e $TMP/xfail ]] || echo "$*" >"$TMP/xfail"
}

# on_slow_machine REASON CHECK...   where the machine is slow, its failure is an xfail
on_slow_machine()
{
	local complaint

	complaint=$("${@:2}") && return
	is_slow || fail "$complaint"
	xfail "$1 (${complaint//$'\n'/; })"
}

# timed CHECK...   for scripts that are marked "clock: instructions", and strict on that clock
# On the host's clock, an emulated CPU stands still whenever the host is busy.
timed()
{
	local KSFT_MACHINE_SLOW=$KSFT_MACHINE_SLOW

	[[ ${ACCEL-} != tcg || ${ICOUNT-} ]] || KSFT_MACHINE_SLOW=yes
	on_slow_machine "the machine does not keep time" "$@"
}

# note TEXT...   a figure for the log, whatever becomes of the case
note()
{
	echo "# $*" >>"$TMP/notes"
}

# is WHAT GOT WANTED
is()
{
	[[ $2 == "$3" ]] || fail "$1: got '$2', wanted '$3'"
}

# within WHAT GOT LEAST MOST
within()
{
	if [[ ! $2 =~ ^-?[0-9]+$ ]] || (($2 < $3 || $2 > $4)); then
		fail "$1: got '$2', wanted $3 to $4"
	fi
}

# contains WHAT TEXT PART
contains()
{
	[[ $2 == *"$3"* ]] || fail "$1: '$2' lacks '$3'"
}

# expect FLOW KEY=VALUE...   where VALUE may be LEAST..MOST, LEAST.. or "absent"
expect()
{
	local flow=$1 pair key wanted got most

	for pair in "${@:2}"; do
		key=${pair%%=*} wanted=${pair#*=}
		got=${S[$flow.$key]-absent}
		if [[ $wanted == *..* ]]; then
			most=${wanted#*..}
			within "$flow $key" "$got" "${wanted%..*}" "${most:-$((1 << 62))}"
		else
			is "$flow $key" "$got" "$wanted"
		fi
	done
}

# Sets NOW, in milliseconds.
tick()
{
	NOW=$((${EPOCHREALTIME/./} / 1000))
}

# eventually COMMAND...
eventually()
{
	local deadline=$((SECONDS + PATIENCE))

	until "$@"; do
		((SECONDS < deadline)) || fail "never came true: $*"
		sleep $POLL
	done
}

# promptly MILLISECONDS COMMAND...   for limits that the product promises
promptly()
{
	local start

	tick
	start=$NOW
	"${@:2}" || fail "failed: ${*:2}"
	tick
	on_slow_machine "the machine is slow" within "milliseconds for ${*:2}" $((NOW - start)) 0 "$1"
}

# ---- flows; their directories are named after the test's process

dir()
{
	DIR=$ROOT/test$$-$1
}

# put FLOW FILE=VALUE...
put()
{
	local pair

	dir "$1"
	for pair in "${@:2}"; do
		echo "${pair#*=}" >"$DIR/${pair%%=*}" || fail "$1 $pair: $(<"$DIR/write_error")"
	done
}

# get FLOW FILE   sets VALUE
get()
{
	dir "$1"
	read -r VALUE <"$DIR/$2"
	return 0
}

# refused FLOW FILE=VALUE STRERROR EXPLANATION-PART
refused()
{
	dir "$1"
	if echo "${2#*=}" 2>"$TMP/refusal" >"$DIR/${2%%=*}"; then
		fail "$2 was accepted"
	fi
	read -r VALUE <"$TMP/refusal"
	contains "errno for $2" "$VALUE" "$3"
	get "$1" write_error
	contains "write_error for $2" "$VALUE" "$4"
}

# flow NAME NAMESPACE FILE=VALUE...
flow()
{
	dir "$1"
	inside "$2" mkdir "$DIR" || fail "cannot make the flow $1"
	put "$1" ${DATAPATH:+"datapath=$DATAPATH"} "${@:3}"
}

# via DATAPATH CASE...   every flow of the case takes that datapath, unless it names its own
via()
{
	DATAPATH=$1
	"${@:2}"
}

# start NAME NAMESPACE FILE=VALUE...
start()
{
	flow "$@" control=start
}

remove()
{
	dir "$1"
	rmdir "$DIR"
}

# load NAME FILE   reads "key value" lines into S
load()
{
	local key value

	for key in "${!S[@]}"; do
		[[ $key != "$1".* ]] || unset "S[$key]"
	done
	while read -r key value; do
		S[$1.$key]=$value
	done <"$2"
}

sample()
{
	dir "$1"
	load "$1" "$DIR/stats"
}

# is_in FLOW STATE-PATTERN
is_in()
{
	get "$1" state
	[[ $VALUE =~ ^($2)$ ]]
}

# has_reached FLOW KEY LEAST
has_reached()
{
	sample "$1"
	((${S[$1.$2]-0} >= $3))
}

# finish FLOW...   waits until each is done, and samples it
finish()
{
	local name

	for name; do
		eventually is_in "$name" 'done|failed'
		sample "$name"
		get "$name" error
		is "$name state ($VALUE)" "${S[$name.state]}" "done"
	done
}

# fails FLOW ERROR-PART
fails()
{
	eventually is_in "$1" 'done|failed'
	sample "$1"
	expect "$1" state=failed end_reason=error
	get "$1" error
	contains "$1 error" "$VALUE" "$2"
}

# transfer PROTOCOL SENDER-SETTING... [-- SINK-SETTING...]   runs tx in A to rx in B
transfer()
{
	local protocol=$1 both=(protocol="$1") sender=()

	! is_slow || both+=(idle_timeout="$PATIENCE")
	shift
	while (($#)) && [[ $1 != -- ]]; do
		sender+=("$1")
		shift
	done
	need "$protocol"
	start rx "$B" "${both[@]}" role=sink listen=:5001 "${@:2}"
	start tx "$A" "${both[@]}" connect=$B4:5001 "${sender[@]}"
	finish tx rx
}

# ---- running the cases

end_jobs()
{
	local job

	for job in $(jobs -p); do
		kill -KILL "$job"
		wait "$job"
	done 2>/dev/null
}

# kselftest's runner sends SIGTERM more than once, and a later one must not end the clean-up.
outlast_sigterm()
{
	trap 'trap "" TERM; exit 143' TERM
}

clean_up()
{
	local flows=("$ROOT/test$$"-*)

	[[ ! -d ${flows[0]} ]] || rmdir "${flows[@]}"
	return_cards
	unload_testnic
	ip -force -batch - <<<"netns delete $A"$'\n'"netns delete $B" 2>/dev/null
}

show_flows()
{
	local each

	for each in "$ROOT/test$$"-*; do
		[[ ! -d $each ]] || echo "${each##*-}: $(cat "$each"/{error,stats} | tr '\n' ' ')"
	done
	grep -s . "$TMP"/*.err /dev/null
}

missing_requirement()
{
	local program

	if ((EUID != 0)); then
		echo "these tests need root"
		return
	fi
	[[ -d $ROOT ]] || modprobe -q sockgen
	[[ -d $ROOT ]] || echo "the module is not loaded, or configfs is not mounted"
	for program in ethtool ip jq nft nsenter ping setpriv socat ss tc "$PEER" "${SOCKGEN:-sockgen}"; do
		command -v "$program" >/dev/null || echo "$program is missing"
	done
}

# run_cases CASE...   each a function's name and its arguments; CASES=PATTERN picks some
run_cases()
{
	local name cases=() number=0 passed=0 failed=0 missing status

	for name; do
		[[ ! $name =~ ${CASES:-.} ]] || cases+=("$name")
	done
	echo "TAP version 13"
	missing=$(missing_requirement)
	if [[ $missing ]]; then
		printf '1..1\nok 1 %s # SKIP %s\n' "${0##*/}" "${missing//$'\n'/; }"
		exit $KSFT_SKIP
	fi
	echo "1..${#cases[@]}"
	TMP=$(mktemp -d)
	chmod 755 "$TMP"
	trap 'clean_up; rm -rf "$TMP"' EXIT
	outlast_sigterm

	for name in "${cases[@]}"; do
		number=$((number + 1))
		rm -f "$TMP"/*
		(
			trap end_jobs EXIT
			outlast_sigterm
			read -ra words <<<"$name"
			network_up
			"${words[@]}"
		) >"$TMP/.log" 2>&1
		status=$?
		[[ ! -e $TMP/notes ]] || cat "$TMP/notes"
		[[ $status != 0 || ! -e $TMP/xfail ]] || status=$KSFT_XFAIL
		# The shell's own errors have that status too.
		[[ $status != "$KSFT_XFAIL" || -e $TMP/xfail ]] || status=1
		case $status in
		0) echo "ok $number $name" && passed=$((passed + 1)) ;;
		"$KSFT_XFAIL") echo "ok $number $name # XFAIL $(<"$TMP/xfail")" ;;
		"$KSFT_SKIP") echo "ok $number $name # SKIP $(<"$TMP/skip")" ;;
		*)
			show_flows | cat "$TMP/.log" - | sed 's/^/# /'
			echo "not ok $number $name" && failed=$((failed + 1))
			;;
		esac
		clean_up
	done
	((!failed)) || exit 1
	((passed)) || exit $KSFT_SKIP
}
