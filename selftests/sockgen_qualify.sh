#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# "sockgen qualify" as a kselftest.  This file needs no other, so it can be copied into
# tools/testing/selftests/drivers/net/hw.  The device and its peer come from NETIF and
# REMOTE_*, or from a net.config beside it.  Its arguments go to qualify.
#
# suite: all
# tests: the tool

ksft_skip=4

skip()
{
	printf 'TAP version 13\n1..1\nok 1 qualify # SKIP %s\n' "$1"
	exit $ksft_skip
}

command -v sockgen >/dev/null || skip "sockgen is not installed"
cd "$(dirname "$0")" || exit 1
[ "${NETIF-}" ] || grep -qsi '^[^#]*NETIF *= *[^ #]' net.config ||
	skip "it needs a device: set NETIF, or write net.config"

# The runner signals the whole process group, so wait while sockgen puts the device back.
trap : TERM
sockgen qualify --tap "$@"
case $? in
0) exit 0 ;;
"$ksft_skip") exit $ksft_skip ;;
*) exit 1 ;;
esac
