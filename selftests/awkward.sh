#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Several sizes, frags and checksum edges, once on each datapath.  awkward_all.sh has
# the other combinations.
#
# suite: ci

# shellcheck source=lib_awkward.sh
. "$(dirname "$0")/lib_awkward.sh"

run_cases 'via socket every_size 4 frags=17' 'via driver every_size 6' 'via ip imix 6 frags=3' \
	'via socket zero_checksums 6' 'via driver zero_checksums 4 frags=2' \
	'via socket bad_checksums 4' 'tcp_fragments 4 frags=7 size=1-3000' \
	'on user the_tool_names_the_size' accepted_checksums_fail a_dead_link_proves_nothing \
	truncation_is_caught
