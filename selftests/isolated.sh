#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Workers on a machine that was booted with isolcpus=1 or nohz_full=1.

# shellcheck source=lib_cpus.sh
. "$(dirname "$0")/lib_cpus.sh"

# isolated_sender WANTED AFFINITY ARGUMENT...
isolated_sender()
{
	grep -qsx 1 /sys/devices/system/cpu/{isolated,nohz_full} || skip "CPU 1 is not the isolated one"
	sender "${@:2}"
	is "the workers' CPUs" "$CPUS" "$1"
}

auto_keeps_to_housekeeping()
{
	isolated_sender 0 0-1
}

unless_the_caller_has_no_other()
{
	isolated_sender 1 1
}

a_list_may_name_any()
{
	isolated_sender "0 1" 0 --cpus 0-1
}

run_cases "on "{kernel,user}" "{auto_keeps_to_housekeeping,unless_the_caller_has_no_other,a_list_may_name_any}
