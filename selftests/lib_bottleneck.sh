#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the selftests of facts, losses and verdicts share.
#
# shellcheck disable=SC2034 # the tests use these variables

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

R=sockgen-$$-r
TARGET=netns:$B

# direction FILTER   on the last command's first direction
direction()
{
	jq -cr ".runs[0].directions[0] | $1" "$TMP/command.out"
}

# try ARGUMENT...   a run to B, without the cost of loading its result
try()
{
	exits 0 '' client "$TARGET" -J -i 0 --timeout "$PATIENCE" "$@"
}

# whatever_the_status COMMAND...   a run on a broken link has a verdict, even if it fails
whatever_the_status()
{
	"$@" >"$TMP/command.out" 2>"$TMP/command.err"
}

# first KEY   sets VALUE to its first in the last command's document, without starting jq
first()
{
	[[ $(grep -m1 "\"$1\": " "$TMP/command.out") =~ :\ \"?(.*[^\",])\"?,?$ ]] ||
		fail "the result has no $1"
	VALUE=${BASH_REMATCH[1]}
}

# limited_by CAUSE [EVIDENCE-PATTERN]
limited_by()
{
	local cause

	first cause
	cause=$VALUE
	first evidence
	[[ $cause == "$1" && $VALUE == *$2* ]] ||
		fail "wanted $1 ($2), got $cause: $VALUE"$'\n'"$(direction '.sender, .receiver |
			del(.facts.devices[]?.offloads) | del(.. | select(. == 0))')"
}

# counted NAMESPACE DEVICE COLUMN   of /proc/net/dev: bytes and packets are 2 and 3 in, 10 and 11 out;
# 13 is the drops on the way out
counted()
{
	inside "$1" cat /proc/net/dev | awk -v name="$2:" -v column="$3" '$1 == name { print $column }'
}

# qdisc_drops NAMESPACE DEVICE   prints them, as tc has them
qdisc_drops()
{
	tc -n "$1" -s qdisc show dev "$2" root | sed -n 's/.*(dropped \([0-9]*\),.*/\1/p'
}

# A's a0 192.0.2.1 --- r0 192.0.2.2, namespace $R, r1 198.51.100.1 --- B's b0 198.51.100.2
through_a_router()
{
	trap 'end_jobs; ip netns delete $R' EXIT
	ip netns add $R || fail "cannot make a third namespace"
	configure "$B" <<-END
		link set b0 netns $R name r0
		link add b0 type veth peer name r1 netns $R
		$(quietly_up b0)
		address add 198.51.100.2/24 dev b0
	END
	host_up $R r0 2 1
	configure $R <<-END
		$(quietly_up r1)
		address add 198.51.100.1/24 dev r1
	END
	configure "$B" <<<'route add default via 198.51.100.1'
	configure "$A" <<<"route add default via $B4"
	inside $R sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward'
}

# /dev/nullb0, whose every read takes half a second or more
slow_disk()
{
	[[ ! -d /sys/module/null_blk ]] || skip "null_blk is in use"
	modprobe -q null_blk gb=1 irqmode=2 completion_nsec=$((500000000 * SLOWER)) ||
		skip "this kernel has no null_blk"
	trap 'exec 3<&-; end_jobs; eventually rmmod null_blk 2>/dev/null' EXIT
	# A block device keeps its cache only while it is open.
	exec 3</dev/nullb0
}

# spin CPU   keeps it busy, but gives way to any other work
spin()
{
	taskset -c "$1" sh -c 'while :; do :; done' &
	renice -n 19 -p $! >/dev/null
}

# make_cgroup CPU.MAX   sets CGROUP
make_cgroup()
{
	local root=/sys/fs/cgroup

	grep -qsw cpu $root/cgroup.controllers || skip "cgroup v2 has no cpu controller at $root"
	grep -qw cpu $root/cgroup.subtree_control || [[ $DISRUPTIVE == yes ]] ||
		skip "turning the cpu controller on takes DISRUPTIVE=yes"
	CGROUP=$root/sockgen-$$
	echo +cpu >$root/cgroup.subtree_control
	mkdir "$CGROUP" || fail "cannot make a cgroup"
	trap 'end_jobs; eventually rmdir "$CGROUP" 2>/dev/null' EXIT
	[[ -e $CGROUP/cpu.max ]] || skip "this kernel has no CONFIG_CFS_BANDWIDTH"
	echo "$1" >"$CGROUP/cpu.max"
}

# printed TEXT...   the last command printed each
printed()
{
	local part

	for part; do
		contains output "$(<"$TMP/command.out")" "$part"
	done
}
