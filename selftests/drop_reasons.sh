#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The kernel's reasons for drops.  Their numbers differ between kernels, so this runs on each.
#
# suite: ci

# shellcheck source=lib_drop_reasons.sh
. "$(dirname "$0")/lib_drop_reasons.sh"

run_cases "a_firewall 100 any" "on user rp_filter" a_policer a_missing_route "on user a_bad_checksum 1000" \
	a_batch_counts_its_datagrams others_are_kept_apart
