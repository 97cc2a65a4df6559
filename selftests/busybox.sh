#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The manual's first example, over loopback, with busybox and echo alone.

root=/sys/kernel/config/sockgen
if [ -z "$BUSYBOX" ]; then
	if BUSYBOX=$(command -v busybox) && [ -w $root ]; then
		export BUSYBOX
		PATH=/nowhere exec "$BUSYBOX" sh "$0"
	fi
	printf 'TAP version 13\n1..1\nok 1 busybox # SKIP it needs root, the module and busybox\n'
	exit 4
fi

rx=$root/busybox$$-rx
tx=$root/busybox$$-tx

figure()
{
	"$BUSYBOX" sed -n "s/^$2 //p" "$1/stats"
}

wait_for()
{
	tries=600
	until "$BUSYBOX" grep -qE 'done|failed' "$1/state"; do
		[ $((tries -= 1)) -gt 0 ] || return 1
		"$BUSYBOX" sleep 0.1
	done
}

transfer()
{
	"$BUSYBOX" mkdir $rx $tx &&
		echo "$1" >$rx/protocol &&
		echo sink >$rx/role &&
		echo 127.0.0.1:0 >$rx/listen &&
		echo start >$rx/control &&
		echo "$1" >$tx/protocol &&
		echo "127.0.0.1:$(figure $rx local_port)" >$tx/connect &&
		echo 1M >$tx/bytes &&
		echo start >$tx/control &&
		wait_for $tx && wait_for $rx &&
		[ "$(figure $tx bytes) $(figure $rx bytes)" = "1048576 1048576" ] &&
		[ "$(figure $rx state)" = "done" ] && [ "$(figure $rx elapsed_ns)" -gt 0 ]
}

echo "TAP version 13"
echo "1..2"
number=0 status=0
for protocol in tcp udp; do
	number=$((number + 1))
	if transfer $protocol; then
		echo "ok $number $protocol"
	else
		"$BUSYBOX" sed 's/^/# /' $rx/stats $rx/error $tx/stats $tx/error
		echo "not ok $number $protocol"
		status=1
	fi
	"$BUSYBOX" rmdir $tx $rx
done
exit $status
