#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# MPTCP and SCTP, in brief.  transports_all.sh has the rest.
#
# suite: ci

# shellcheck source=lib_transports.sh
. "$(dirname "$0")/lib_transports.sh"

run_cases "exact mptcp $B4" "exact sctp $B6" a_tcp_peer_is_a_failure two_paths_add_up \
	"on user with_the_tool sctp"
