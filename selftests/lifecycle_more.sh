#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The cases of lifecycle.sh, with MPTCP, SCTP and reconnect.
#
# suite: all

MORE_PROTOCOLS="mptcp sctp" exec "$(dirname "$0")/lifecycle.sh"
