#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The cases of events.sh, with MPTCP, SCTP, pipelined requests and reconnect.
#
# suite: all

MORE_PROTOCOLS="mptcp sctp" exec "$(dirname "$0")/events.sh"
