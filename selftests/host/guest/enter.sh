#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: enter.sh CASE...
#
# In a guest: put what was installed into /folder/root in place of the checkout's
# module, tool and tests, and run cases.sh.
set -e

[[ $0 == /folder/enter.sh ]] || {
	echo "This deletes files, and is only for the guests of lib_install.sh" >&2
	exit 1
}
cd /
rmmod sockgen
rm -rf /sockgen
tar -C /folder/root -c . | tar -x
# kmod goes by the name that it is called by.
(exec -a depmod modprobe)
PATH=/usr/local/bin:$PATH exec bash /folder/cases.sh "$@"
