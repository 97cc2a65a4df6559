#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Which CPUs the workers take, on both engines.

# shellcheck source=lib_cpus.sh
. "$(dirname "$0")/lib_cpus.sh"

need_two_cpus()
{
	(($(nproc) > 1)) || skip "this takes two CPUs"
	[[ $(cat /sys/devices/system/cpu/{isolated,nohz_full} 2>/dev/null) != *[0-9]* ]] ||
		skip "some CPUs are isolated"
	need_the_module_alone
}

auto_keeps_to_the_callers_affinity()
{
	need_two_cpus
	sender 1
	is "the workers' CPUs" "$CPUS" 1
}

a_list_does_not()
{
	need_two_cpus
	sender 0 --cpus 1
	is "the workers' CPUs" "$CPUS" 1
}

# Left to itself, each would take CPU 1.
processes_keep_apart()
{
	need_two_cpus
	lone_end "$A" 0-1 sink :5001
	is "the first sink's CPU" "$CPUS" 1
	lone_end "$B" 0-1 sink :5001
	is "the second sink's CPU" "$CPUS" 0
}

# Each end's agent is a process of its own.
pinned_in()
{
	local process

	for process in $(ip netns pids "$1"); do
		! pinned "$process" || return 0
	done
	return 1
}

# So compare has the same CPUs for all.
a_run_has_the_same_cpus()
{
	need_two_cpus
	spawn run "$A" taskset -c 0-1 "$SOCKGEN" run "netns:$B" --engine "$ENGINE" \
		--peer-engine "$ENGINE" -b 1M -t 100 -i 0.1
	eventually has_printed run
	eventually pinned_in "$A"
	is "the sender's CPU" "$CPUS" 0
	eventually pinned_in "$B"
	is "the receiver's CPU" "$CPUS" 1
}

cases=("on plain a_run_has_the_same_cpus")
for name in auto_keeps_to_the_callers_affinity a_list_does_not processes_keep_apart \
	a_run_has_the_same_cpus; do
	cases+=("on kernel $name" "on user $name")
done
run_cases "${cases[@]}"
