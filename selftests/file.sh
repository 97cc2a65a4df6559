#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A file as the source.

# shellcheck source=lib_tool.sh
. "$(dirname "$0")/lib_tool.sh"

# A hole, which is not in the page cache, then random bytes
make_a_file()
{
	dd if=/dev/urandom of="$TMP/file" bs=1000 seek=2000 count=1001 2>/dev/null
}

arrives_whole()
{
	make_a_file
	spawn socat "$B" socat -u TCP-LISTEN:5001 "CREATE:$TMP/got"
	eventually listening "$B" tcp 5001
	cd "$TMP" || fail "cannot enter $TMP"
	exits 0 '' inside "$A" "$SOCKGEN" send $B4 --engine "$ENGINE" --file file -J
	wait "$PID"
	cmp got file || fail "socat got other bytes"
	[[ $ENGINE != kernel ]] || within "KiB that the sparse file takes" "$(du -k file | cut -f1)" 900 1500
	load_json r "$TMP/command.out"
	expect r sender.acked_bytes=3001000 sender.end_reason=end_of_file
	[[ $ENGINE == plain ]] || expect r sender.copied_bytes=0
}

streams_send_a_part_each()
{
	printf aaabbbccc >"$TMP/file"
	spawn socat "$B" socat -u TCP-LISTEN:5001,fork "OPEN:$TMP/got,creat,append"
	eventually listening "$B" tcp 5001
	start tx "$A" connect=$B4:5001 file="$TMP/file" streams=3 nodelay=1
	finish tx
	eventually grep -qsE '^(aaa|bbb|ccc){3}$' "$TMP/got"
	is parts "$(fold -w 3 "$TMP/got" | sort | tr -d '\n')" aaabbbccc
}

only_what_the_writer_may_read()
{
	make_a_file
	chmod 0 "$TMP/file"
	flow tx "$A"
	setpriv --bounding-set=-dac_override,-dac_read_search --inh-caps=-all \
		sh -c "echo $TMP/file >$DIR/file" 2>/dev/null && fail "it was opened"
	get tx write_error
	contains write_error "$VALUE" 'permission denied'
	mkfifo "$TMP/fifo"
	refused tx file="$TMP/fifo" 'Invalid argument' 'not a file'
	# To open this would fail in another way.
	mknod "$TMP/driverless" c 60 0
	refused tx file="$TMP/driverless" 'Invalid argument' 'not a file'
	refused tx file=/proc/version 'Invalid argument' 'page cache'
	refused tx file="$TMP/missing" 'No such file' 'there is no'
	refused tx file="$DIR/stats" 'Invalid argument' configfs
	cd $ROOT || fail "cannot enter $ROOT"
	refused tx file=data 'Invalid argument' 'full path'
	get tx file
	is file "$VALUE" none
}

a_file_that_shrinks()
{
	make_a_file
	start rx "$B" role=sink listen=:5001
	spawn send "$A" "$SOCKGEN" send $B4 --engine "$ENGINE" --file "$TMP/file" -b 1M
	eventually has_reached rx bytes 1
	: >"$TMP/file"
	ended "$PID" 1
	contains message "$(<"$TMP/send.err")" shrank
}

# Every read of this disk takes two seconds.
need_a_slow_disk()
{
	[[ ! -d /sys/module/null_blk ]] || skip "null_blk is in use"
	modprobe -q null_blk gb=1 irqmode=2 completion_nsec=2000000000 || skip "this kernel has no null_blk"
	trap 'end_jobs; clean_up; eventually rmmod null_blk 2>/dev/null' EXIT
}

# The disk's own counter is the witness: a page at a time would be 256 reads.
a_cold_file_is_read_ahead()
{
	local before after

	need_a_slow_disk
	read -r before _ </sys/block/nullb0/stat
	transfer tcp file=/dev/nullb0 bytes=1M
	expect rx bytes=$((1 << 20))
	read -r after _ </sys/block/nullb0/stat
	within "reads" $((after - before)) 1 64
}

# The tool connects some time before it has a supervisor and a worker.
has_begun_to_send()
{
	local threads=("/proc/$PID/task"/*)

	((${#threads[@]} > 2)) || is_in rx "done"
}

a_slow_file_does_not_delay_a_stop()
{
	need_a_slow_disk
	start rx "$B" role=sink listen=:5001
	start tx "$A" connect=$B4:5001 file=/dev/nullb0
	eventually has_reached tx file_wait_ns 100000000
	promptly 700 put tx control=stop
	sample tx
	expect tx state=done bytes=0
	promptly 700 remove tx

	finish rx
	put rx control=start
	spawn send "$A" "$SOCKGEN" send $B4 --engine user --file /dev/nullb0 -t 0.2
	eventually has_begun_to_send
	promptly 1700 eventually is_in rx "done"
	ended "$PID" 0
}

a_slow_file_is_sent_in_the_end()
{
	need_a_slow_disk
	transfer tcp file=/dev/nullb0 bytes=100k
	expect tx file_wait_ns=1500000000.. end_reason=bytes
	expect rx bytes=102400
}

run_cases "on kernel arrives_whole" "on user arrives_whole" "on plain arrives_whole" \
	streams_send_a_part_each only_what_the_writer_may_read "on kernel a_file_that_shrinks" \
	"on user a_file_that_shrinks" a_cold_file_is_read_ahead \
	a_slow_file_does_not_delay_a_stop a_slow_file_is_sent_in_the_end
