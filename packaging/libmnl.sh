#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: libmnl.sh FOLDER
#
# Debian 12 has no static libmnl.  Unless $CC finds one, build FOLDER/libmnl.a
# from the distribution's source package.
set -euo pipefail

# shellcheck source=../selftests/vm/cache.sh
. "$(dirname "$0")/../selftests/vm/cache.sh"
read -ra cc <<<"${CC:-cc}"

# Few machines list source archives, so a private list names those of the binary ones.
prepare_libmnl()
{
	local own=(-qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$1/apt/parts"
		-o Dir::State::Lists="$1/apt/lists" -o Dir::Cache="$1/apt"
		-o APT::Sandbox::User="$(id -un)")
	local list

	command -v apt-get >/dev/null || die "there is no libmnl.a: install a static libmnl"
	echo "Downloading into $1: the source of libmnl" >&2
	cd "$1"
	mkdir -p apt/parts apt/lists/partial
	for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
		[[ ! -e $list ]] || sed -e '/^deb-src/d; s/^deb /deb-src /' \
			-e 's/^Types:.*/Types: deb-src/' "$list" >"apt/parts/${list##*/}"
	done
	apt-get "${own[@]}" update >&2
	apt-get "${own[@]}" source --download-only libmnl >&2
	tar -xf "$(find . -name '*.orig.tar.*' ! -name '*.asc')" \
		--strip-components=1 --no-same-owner
	# All that its configure script finds out is how to hide symbols in a shared library.
	: >config.h
	rm -r apt
}

[[ ! -e $1/libmnl.a && $("${cc[@]}" -print-file-name=libmnl.a) != /* ]] || exit 0
source=$(cached libmnl prepare_libmnl)
mkdir -p "$1"
cd "$1"
"${cc[@]}" -O2 -I"$source" -I"$source/include" -c "$source"/src/*.c
"$("${cc[@]}" -print-prog-name=ar)" rcs libmnl.a ./*.o
