#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The part of lib.sh for cases that concern the whole module, or the whole machine.
#
# shellcheck disable=SC2034 # the tests use these variables

# The guests say yes.
need_disruption()
{
	[[ $DISRUPTIVE == yes ]] || skip "this disturbs the whole machine; DISRUPTIVE=yes allows it"
}

has_no_flows()
{
	local flows=("$ROOT"/*/)

	[[ ! -d ${flows[0]} ]]
}

need_the_module_alone()
{
	has_no_flows || skip "somebody else has flows"
}

need_reloading()
{
	[[ -e $MODULE ]] || skip "there is no sockgen.ko to load again"
	need_the_module_alone
}

# Removes this test's flows.
nothing_is_reserved_after_removal()
{
	rmdir "$ROOT/test$$"-* 2>/dev/null
	has_no_flows || return 0
	load module "$ROOT/features"
	expect module reserved_memory=0
}

# Sets CODE_START and CODE_END; the last function is taken to be under a page long.
find_module_code()
{
	local code

	mapfile -t code < <(grep -i ' t .*\[sockgen\]' /proc/kallsyms | cut -d' ' -f1 | sort)
	CODE_START=0x${code[0]}
	printf -v CODE_END 0x%x $((0x${code[-1]} + 4096))
}
