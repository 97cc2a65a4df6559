#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A sink that receives in place still tells RFS its CPU, and polls its device when asked to.
#
# suite: ci

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# processed_on CPU   prints the packets that its softirq has taken in
processed_on()
{
	echo $((16#$(sed -n "$(($1 + 1))s/ .*//p" /proc/net/softnet_stat)))
}

# veth would leave them on the sender's CPU
packets_follow_the_worker()
{
	local entries=/proc/sys/net/core/rps_sock_flow_entries before

	(($(nproc) > 1)) || skip "this needs two CPUs"
	[[ -e $entries ]] || skip "this kernel has no RFS"
	need_disruption
	echo 1024 >$entries
	set_in_sysfs "$B" b0/queues/rx-0/rps_flow_cnt 1024 || fail "cannot turn RFS on"
	before=$(processed_on 1)
	start tx "$A" protocol=udp listen=:5001 cpus=0 size=1000 count=200 rate=400pps
	start rx "$B" protocol=udp role=sink connect=$A4:5001 cpus=1 verify=1
	finish tx rx
	expect rx bytes=200000
	within "packets on the sink's CPU" $(($(processed_on 1) - before)) 100 220
}

# the_device_is_polled BUSY-POLL LEAST MOST
the_device_is_polled()
{
	(($(nproc) > 1)) || skip "this needs two CPUs"
	[[ -e /proc/sys/net/core/busy_read ]] || skip "this kernel has no busy polling"
	offloads "$A" a0 tso off
	offloads "$B" b0 gro on
	transfer udp cpus=0 size=100 count=1000 rate=2000pps -- cpus=1 busy_poll="$1"
	expect rx datagrams=1000
	within "packets found by polling" "$(snmp "$B" TcpExt BusyPollRxPackets)" "$2" "$3"
}

run_cases packets_follow_the_worker "the_device_is_polled "{"0 0 0","1 1 1007"}
