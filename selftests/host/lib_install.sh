#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the tests of Documentation/install.rst share.  Nothing is installed on this
# machine: files go into a folder, and a guest lays that over its root.
#
# shellcheck disable=SC2034 # the tests use these variables

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"
# shellcheck source=../vm/cache.sh
. "$HERE/vm/cache.sh"

TOP=$(dirname "$HERE")
VERSION=$("$SOCKGEN" --version | cut -d' ' -f2)
unset MAKEFLAGS MAKELEVEL DESTDIR PREFIX

# succeeds COMMAND...   leaves its output in $TMP/command.out
succeeds()
{
	"$@" >"$TMP/command.out" 2>&1 || fail "failed: $*"$'\n'"$(tail -n 60 "$TMP/command.out")"
}

# recipe TITLE   prints the first commands of that section of the manual
recipe()
{
	awk -v title="$1" '$0 == title { found = 1 }
		found && /^    / { print substr($0, 5); begun = 1; next }
		begun { exit }
		END { exit !begun }' "$TOP/Documentation/install.rst" || echo "exit 1 # no '$1'"
}

# clone FOLDER   what is committed, and nothing else
clone()
{
	[[ -e $TOP/.git ]] || skip "this is not a git checkout"
	succeeds git clone -q "file://$TOP" "$1"
}

# Sets KERNEL (its folder), KDIR and RELEASE.
find_kernel()
{
	KERNEL_NAME=$("$HERE/vm/kernel.sh" --stock)
	KERNEL_NAME=${KERNEL_NAME##* }
	KERNEL=$("$HERE/vm/kernel.sh" "$KERNEL_NAME") || fail "there is no kernel"
	KDIR=$KERNEL/build
	RELEASE=$(basename "$KERNEL"/lib/modules/*)
}

# Sets LINUX, which is not to be written to.
find_source()
{
	[[ $("$HERE/vm/kernel.sh" --stock) != host ]] || skip "the kernel's source is Debian 12's"
	LINUX=$(cached source prepare_source) || fail "there is no kernel source"
}

# in_guest ROOT CASE...   of guest/cases.sh, with ROOT laid over the guest's own
in_guest()
{
	# The guest is to get the real one.
	rm "$TMP/ssh"
	mkdir folder
	cp -a "$1" folder/root
	cp "$HERE"/host/guest/*.sh folder
	recipe 'Background load in a driver test' >folder/load.recipe
	succeeds make -C "$TOP" guest-programs
	FOLDER=$PWD/folder succeeds "$HERE/vm/run.sh" "$KERNEL_NAME" bash /folder/enter.sh "${@:2}"
	is "cases passed in: $(<"$TMP/command.out")" \
		"$(tac "$TMP/command.out" | sed '/^TAP/q' | grep -c '^ok [^#]*$')" $(($# - 1))
}
