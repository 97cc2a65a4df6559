#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A benchmark's two ends: two namespaces of this machine, or this machine and
# another.  Sets TO (the far end's address), DEVICE (the near end's) and DCCP.
#
# shellcheck disable=SC2034 # the other files use these variables

# What to run a command through at the near end; arrays, so that $! is the command
NEAR=()
UNDO=()
BUFFER=$((4 << 20))

near()
{
	"${NEAR[@]}" "$@"
}

far()
{
	if [[ $REMOTE ]]; then
		"${SSH[@]}" "PATH=\$PATH:/usr/sbin:/sbin; ${*@Q}" </dev/null
	else
		inside "$B" "$@"
	fi
}

# on_exit COMMAND...   these run last first
on_exit()
{
	UNDO=("${*@Q}" "${UNDO[@]}")
}

undo_all()
{
	local step

	for step in "${UNDO[@]}"; do
		eval "$step"
	done
}

# tune far|env SYSCTL VALUE   until the end; a container has none of these to set
tune()
{
	local was

	was=$("$1" sysctl -n "$2" 2>/dev/null) && [[ $was != "$3" ]] || return 0
	"$1" sysctl -qw "$2=$3" || fail "cannot set $2"
	on_exit "$1" sysctl -qw "$2=$was"
}

# Peers get the buffers that they ask for, and DCCP queues as for sockgen: up to its buffer.
tune_machine()
{
	tune "$1" net.core.rmem_max $BUFFER
	tune "$1" net.core.wmem_max $BUFFER
	tune "$1" net.dccp.default.tx_qlen 0
}

reach_remote()
{
	[[ $REMOTE == ssh:?* ]] || fail "PEER is '$REMOTE'; it must be ssh:HOST"
	SSH=(ssh -o ControlMaster=auto -o "ControlPath=$TMP/.ssh" -o ControlPersist=60 --
		"${REMOTE#ssh:}")
	far true || fail "cannot log in to ${REMOTE#ssh:}"
	on_exit ssh -q -O exit "${SSH[@]:1}"
	# shellcheck disable=SC2016 # for the far shell
	[[ ${TO-} ]] || read -r _ _ TO _ < <(far sh -c 'echo $SSH_CONNECTION')
	[[ $TO =~ ^[0-9.]+$ ]] || fail "set TO to the far end's IPv4 address; it is '$TO'"
	FAR_SOCKGEN=${FAR_SOCKGEN:-sockgen}
	if ! far test -w "$ROOT" || ! far "$FAR_SOCKGEN" --version >/dev/null; then
		fail "${REMOTE#ssh:} needs a root login, the module, and sockgen (or FAR_SOCKGEN)"
	fi
}

make_namespaces()
{
	on_exit clean_up
	network_up
	[[ ! ${NIC-} ]] || (use_nic "$NIC") || fail "there are no cabled cards for $NIC; see NICS"
	NEAR=(nsenter --net="/run/netns/$A")
	"${NEAR[@]}" sleep 86400 &
	RESIDENT=$!
	TO=$B4 FAR_SOCKGEN=$SOCKGEN
	# One CPU is how instructions are counted.
	(($(nproc) > 1)) || FAR_CPU=0
}

# transmitted DEVICE   sets PACKETS; by way of a process in the near namespace, so that none starts
transmitted()
{
	local table

	read -rd '' table <"/proc/$RESIDENT/net/dev"
	[[ $table =~ [[:space:]]"$1":(\ *[0-9]+\ ){9}\ *([0-9]+) ]] || fail "$1 has no counters"
	PACKETS=${BASH_REMATCH[2]}
}

path_up()
{
	((EUID == 0)) || fail "the benchmark needs root"
	[[ -d $ROOT ]] || modprobe -q sockgen || fail "the module is not loaded"
	TMP=$(mktemp -d)
	trap 'end_jobs; undo_all; rm -rf "$TMP"' EXIT
	outlast_sigterm
	if [[ $REMOTE ]]; then
		reach_remote
	else
		make_namespaces
	fi
	[[ $(near ip route get "$TO") =~ dev\ ([^ ]+) ]] || fail "there is no route to $TO"
	DEVICE=${BASH_REMATCH[1]}
	DCCP=$( (need_dccp && far modprobe -qa dccp_ipv4 dccp_ipv6 && echo yes))
	tune_machine env
	[[ ! $REMOTE ]] || tune_machine far

	# GSO batches are then cut up before the driver, which sees single frames.
	if [[ $(near ethtool -k "$DEVICE") == *'tx-udp-segmentation: on'* ]]; then
		on_exit near ethtool -K "$DEVICE" tx-udp-segmentation on
		near ethtool -K "$DEVICE" tx-udp-segmentation off >/dev/null
	fi
}

describe_path()
{
	local driver kind=

	driver=$(near ethtool -i "$DEVICE" | sed -n 's/^driver: //p')
	! grep -qw hypervisor /proc/cpuinfo || kind="VIRTUAL OR EMULATED, "
	[[ ${ACCEL-} != kvm ]] || kind="VIRTUAL${NIC:+ WITH EMULATED CARDS}, "
	[[ ${ACCEL-} != tcg ]] || kind="EMULATED, "
	[[ ${ACCEL-} != uml ]] || kind="NATIVE, User-Mode "
	echo "${kind}Linux $(uname -r), $(nproc) CPU(s), $driver${REMOTE:+, to $REMOTE}"
	if [[ ${ICOUNT-} ]]; then
		echo "Instructions of the whole machine, for what was received"
	else
		echo "The receiver's count: the median and range of runs of $SECONDS_EACH s"
	fi
}
