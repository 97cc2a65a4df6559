#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: cross.sh i386|arm64
#
# Build the module, the tool and the selftests' programs for another architecture,
# in build/ARCHITECTURE.  A warning is an error.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
top=$(realpath "$here/../..")
# shellcheck source=cache.sh
. "$here/cache.sh"
[[ ${1-} && ${triplets[$1]-} ]] || die "choose an architecture: ${!triplets[*]}"
build=$top/build/$1

"$top/scripts/need.sh" tool module "$1"
root=$(foreign_root "$1")
"$here/module.sh" "$1" "$build" KCFLAGS=-Werror

unset MAKEFLAGS MAKELEVEL
flags=("CC=${triplets[$1]}-gcc" "CFLAGS=-O2 -Werror -Wno-psabi" "CPPFLAGS=-idirafter $root/usr/include"
	"LDFLAGS=-L$root/usr/lib/${multiarch[$1]}")
make -s -j"$(nproc)" -C "$top/tools" "${flags[@]}" O="$build/tools" PROGRAM="$build/sockgen"
make -s -C "$top/selftests" "${flags[@]}" OUTPUT="$build"
