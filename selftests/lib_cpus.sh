#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the tests of the workers' CPUs share.  The scheduler is their witness.

# shellcheck source=lib_tool.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib_tool.sh"

# pinned PID   sets CPUS to the affinity of each worker of that tool; fails if it has none
pinned()
{
	local threads=("/proc/$1"/task/*/status) name='sockgen/'

	[[ $ENGINE != kernel ]] || threads=(/proc/[0-9]*/status) name="sockgen/.*:tool.$1[.]"
	CPUS=$(cat "${threads[@]}" 2>/dev/null | awk -v name="^$name" '/^Name:/ { ours = $2 ~ name }
		ours && /^Cpus_allowed_list:/ { print $2 }' | sort -n | xargs)
	[[ $CPUS ]]
}

# lone_end NAMESPACE AFFINITY COMMAND ARGUMENT...   a UDP end, until it reports; sets PID and CPUS
lone_end()
{
	local name=end$((++ENDS))

	spawn "$name" "$1" taskset -c "$2" "$SOCKGEN" "${@:3}" -u --engine "$ENGINE"
	if [[ $3 == send ]]; then
		eventually has_printed "$name"
	fi
	eventually pinned "$PID"
}

# sender AFFINITY ARGUMENT...   of two streams
sender()
{
	rules "$B" 'udp dport 5001 drop'
	lone_end "$A" "$1" send $B4 -P 2 -b 100k -t 100 -i 0.1 "${@:2}"
}
