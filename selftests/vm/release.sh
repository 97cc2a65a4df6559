#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: release.sh [KERNEL]
#
# Build the first release's tool from git's history, in build/release, and its module
# for that guest kernel.  Without the history it builds nothing, and the tests that
# need the release are skipped.
set -euo pipefail

commit=82b2a5a5c341d078f5c9ad811a3045a252eabafd
here=$(dirname "$(realpath "$0")")
top=$(realpath "$here/../..")
build=$top/build/release

git -C "$top" cat-file -e "$commit" 2>/dev/null || exit 0
mkdir -p "$build"
exec 9>"$build/lock"
flock 9

if [[ ! -d $build/source ]]; then
	mkdir -p "$build/unpacking"
	git -C "$top" archive "$commit" Documentation Kbuild kmod tools | tar -x -C "$build/unpacking"
	mv "$build/unpacking" "$build/source"
fi
unset MAKEFLAGS MAKELEVEL
# Its speed does not matter, and it builds much faster without optimisation.
make -s -j"$(nproc)" -C "$build/source/tools" NEEDS=no CFLAGS=-O0 O="$build/tools" \
	PROGRAM="$build/sockgen"
[[ ! ${1-} ]] || MODULE_SOURCE=$build/source "$here/module.sh" "$1" "$build/$1" KCFLAGS=-g0
