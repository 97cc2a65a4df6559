#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The end of "make demo": qualify catches a bug that is planted in the test NIC.
set -u

modprobe testnic drops_length=1 || exit
echo
echo "A virtual NIC now has a planted bug: it drops the frames of one length."
echo "\$ sockgen qualify --loop testnic0,testnic1 --only doorbell,sizes,offload-tso"
sockgen qualify --loop testnic0,testnic1 --only doorbell,sizes,offload-tso
status=$?
rmmod testnic
((status == 3))
