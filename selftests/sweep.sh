#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Sweeps, the lossless search, --frame-size and --save, on a real path.
#
# suite: ci
# tests: the tool

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

TARGET=netns:$B

# frames_on_the_wire FRAME-SIZE OPTION...   nftables counts all but Ethernet's 18 bytes
frames_on_the_wire()
{
	rules "$B" 'meta l4proto udp @th,64,32 0xbe9be955 counter name seen'
	measure -u -k 10 --frame-size "$@"
	counter "$B" seen
	is "packets and octets" "$PACKETS $OCTETS" "10 $((10 * ($1 - 18)))"
}

a_frame_above_the_mtu_is_pointed_out()
{
	exits 0 'a frame of 1519 bytes does not fit the MTU of 1500' client "$TARGET" -u -k 1 \
		--sweep frame-size=1518,1519
}

a_sender_alone_takes_frame_sizes_and_saves()
{
	rules "$B" "$DATA counter name seen drop"
	exits 0 '' inside "$A" "$SOCKGEN" send $B4 -u -k 10 -b 100pps -i 20ms --frame-size 64 \
		--save "$TMP/sent.json"
	counter "$B" seen
	is "packets and octets" "$PACKETS $OCTETS" "10 460"
	is saved "$(jq '[.runs[0].directions[0].intervals[].sender.bytes] | add' "$TMP/sent.json")" 180
	exits 0 '' "$SOCKGEN" diff "$TMP/sent.json" "$TMP/sent.json"
	contains output "$(<"$TMP/command.out")" 'one end alone'
}

three_protocols()
{
	dccp_path
	measure -k 50 -l 1000 -b 5M --sweep protocol=tcp,udp,dccp --dccp-ccid 3 -C reno
	is runs "$(query '[.runs[] | [.sweep.protocol, .settings.dccp_ccid, .settings.congestion,
		.directions[0].sender.bytes]]')" \
		'[["tcp","auto","reno",50000],["udp","auto","auto",50000],["dccp","3","auto",50000]]'
}

# The policer takes a burst of 100 datagrams, and 200 more in a trial's time.
the_search_finds_a_policer()
{
	local policer="limit rate over $((400 / SLOWER))/second burst 100 packets"

	rules "$B" "udp length > 500 $policer counter name dropped drop"
	measure -u -l 1000 -t $((500 * SLOWER))ms -b $((4000 / SLOWER))pps --lossless --resolution 10
	is "trials that contradict their mark" "$(query '[.runs[] |
		select(.trial.lossless != (.directions[0].receiver.lost == 0))] | length')" 0
	is "the best" "$(query '[.runs[] | select(.trial.best) | .directions[0].receiver |
		.lost, .bits_per_second] == [0, .summary[0].bits_per_second.median]')" true
	within "its datagrams" "$(query '.runs[] | select(.trial.best).directions[0].receiver.datagrams')" \
		120 400
	counter "$B" dropped
	within "datagrams lost in all" "$(query '[.runs[].directions[0].receiver.lost] | add')" \
		"$PACKETS" $((1 << 30))
	((PACKETS)) || fail "the policer dropped nothing"
}

steady_loss_is_no_rate_unless_allowed()
{
	rules "$B" 'udp length > 500 numgen inc mod 20 0 drop'
	exits 1 'every trial lost datagrams' client "$TARGET" -u -l 1000 -t 0.3 -b 1kpps --lossless
	measure -u -l 1000 -t 0.3 -b 1kpps --lossless --max-loss 20
	expect r trial.best=true receiver.lost=1..
}

a_full_disk_keeps_the_earlier_file()
{
	local disk=$TMP/.disk

	mkdir -p "$disk"
	mount -t tmpfs -o size=8k none "$disk" || skip "cannot mount a tmpfs"
	trap 'end_jobs; umount "$TMP/.disk"' EXIT
	echo earlier >"$disk/result.json"
	# There is room for one page more, so this fails only after the runs.
	exits 1 'No space left on device' client "$TARGET" -n 1k --repeat 3 --save "$disk/result.json"
	contains output "$(<"$TMP/command.out")" 'median of 3 runs'
	rm -f "$disk/result.json.partial"
	echo full >"$disk/other"
	exits 1 'No space left on device' client "$TARGET" -n 1k --save "$disk/result.json"
	is "output, as nothing need have run" "$(<"$TMP/command.out")" ''
	is files "$(cd "$disk" && grep -r '' . | sort | xargs)" './other:full ./result.json:earlier'
}

a_link_that_the_kernel_refuses_is_not_followed()
{
	local policy=/proc/sys/fs/protected_symlinks

	# shellcheck disable=SC2064 # to put back the value of now
	trap "end_jobs; chmod 755 '$TMP'; echo $(<$policy) >$policy" EXIT
	echo 1 >$policy
	chmod 1777 "$TMP"
	echo earlier >"$TMP/precious"
	setpriv --reuid=65534 ln -s precious "$TMP/result.json"
	exits 1 'Permission denied' client "$TARGET" -n 1k --save "$TMP/result.json"
	is "the file" "$(<"$TMP/precious")" earlier
}

run_cases 'frames_on_the_wire 64' 'frames_on_the_wire 1518 -6' a_frame_above_the_mtu_is_pointed_out \
	a_sender_alone_takes_frame_sizes_and_saves three_protocols \
	the_search_finds_a_policer steady_loss_is_no_rate_unless_allowed \
	a_full_disk_keeps_the_earlier_file a_link_that_the_kernel_refuses_is_not_followed
