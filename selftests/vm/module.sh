#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: module.sh KERNEL FOLDER [MAKE-ARGUMENT...]
#
# Build FOLDER/sockgen.ko for a guest kernel.  kbuild writes beside the source,
# so each build gets a tree of links to it.  MODULE_SOURCE names another checkout.
# With MODULE_NAME=testnic it builds FOLDER/testnic.ko instead.
set -eu

here=$(dirname "$(realpath "$0")")
top=$(realpath "${MODULE_SOURCE:-$here/../..}")
# shellcheck source=cache.sh
. "$here/cache.sh"
kernel=$("$here/kernel.sh" "$1")
triplet=${triplets[$1]-}
folder=$(realpath -m "$2")
shift 2
sources=(Kbuild kmod)
[[ ${MODULE_NAME-} != testnic ]] || top+=/selftests/testnic sources=(.)

mkdir -p "$folder"
(cd "$top" && find "${sources[@]}" -name Kbuild -o -name '*.[ch]') | while read -r file; do
	[[ -L $folder/$file ]] && continue
	mkdir -p "$(dirname "$folder/$file")"
	ln -sr "$top/$file" "$folder/$file"
done
unset MAKEFLAGS MAKELEVEL
[[ ! $triplet ]] || set -- "CROSS_COMPILE=$triplet-" "$@"
! grep -qsx CONFIG_UML=y "$kernel/build/.config" || set -- ARCH=um "$@"
! grep -qsx CONFIG_CC_IS_CLANG=y "$kernel/build/.config" || set -- "LLVM=${LLVM:-1}" "$@"
# The debug kernels have UBSAN's handlers, and its checks are put into the module alone.
! grep -qsx CONFIG_UBSAN=y "$kernel/build/.config" ||
	set -- KCFLAGS=-fsanitize=bounds-strict,shift,bool,enum,integer-divide-by-zero "$@"
make -s -j"$(nproc)" -C "$kernel/build" M="$folder" "$@" modules 2> >(grep -v "^Skipping BTF" >&2)
