#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Workers and their pages sit beside the NIC.

# shellcheck source=lib_cpus.sh
. "$(dirname "$0")/lib_cpus.sh"

free_on_node()
{
	awk '$3 == "MemFree:" { print $4 }' "/sys/devices/system/node/node$1/meminfo"
}

# Sets NODE and its CPUS.  Left to itself, a flow would begin with CPU 0.
use_distant_nic()
{
	local port

	read -r port _ < <(nic_ports e1000)
	NODE=$(cat "/sys/class/net/$port/device/numa_node" 2>/dev/null)
	((${NODE:-0} > 0)) || skip "no e1000 is on a second NUMA node"
	CPUS=$(<"/sys/devices/system/node/node$NODE/cpulist")
	use_nic e1000
}

# Prints the CPUs that the workers of a flow may use.
cpus_of()
{
	local task

	for task in /proc/[0-9]*; do
		[[ $(cat "$task/comm" 2>/dev/null) != sockgen/*"-$1" ]] ||
			sed -n 's/^Cpus_allowed_list:\t//p' "$task/status"
	done | xargs
}

workers_follow_the_nic()
{
	use_distant_nic
	start rx "$B" role=sink listen=:5001
	start tx "$A" connect=$B4:5001 streams=4 rate=1M duration=forever
	eventually has_reached rx streams 4
	is "the sender's CPUs" "$(cpus_of tx)" "$CPUS"
	is "the sink's CPUs" "$(cpus_of rx)" "$CPUS"
}

# The qdisc keeps every datagram, and so 25 MiB of the worker's chunks.
pages_follow_the_nic()
{
	local before

	use_distant_nic
	netem delay 60s limit 20000
	flow tx "$A" protocol=udp connect=$B4:5001 size=1400 gso=40 count=16000 sndbuf=64M
	before=$(free_on_node "$NODE")
	put tx control=start
	eventually has_reached tx datagrams 16000
	expect tx copied_bytes=0
	within "MiB taken from node $NODE" $(((before - $(free_on_node "$NODE")) >> 10)) 15 60
}

# Left to themselves, a sender's two workers would take a CPU each, and so would two sinks.
the_nic_is_found_under()
{
	local wanted listen

	use_distant_nic
	wanted=$CPUS
	configure "$A" <<-END
		address flush a0
		link set a0 down
		link add middle type $1
		link set a0 master middle
		link set a0 up
		link set middle up
		link add top link middle up type vlan id 7
		address add $A4/24 dev top
	END
	sender 0-1
	is "the sender's CPUs" "$CPUS" "$wanted"
	for listen in $A4:6001 :6002; do
		lone_end "$A" 0-1 sink "$listen"
		is "the CPU of a sink on $listen" "$CPUS" "$wanted"
	done
}

run_cases workers_follow_the_nic pages_follow_the_nic \
	"on "{kernel,user}" the_nic_is_found_under "{bond,bridge}
