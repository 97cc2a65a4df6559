#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: libmnl.sh FOLDER
#
# Debian 12 has no static libmnl.  Unless $CC finds one, put Debian 13's into FOLDER.
set -euo pipefail

# shellcheck source=../selftests/vm/cache.sh
. "$(dirname "$0")/../selftests/vm/cache.sh"
read -ra cc <<<"${CC:-cc}"

prepare_libmnl()
{
	apt_switch trixie "$2"
	unpack "$1" libmnl-dev
}

[[ ! -e $1/libmnl.a && $("${cc[@]}" -print-file-name=libmnl.a) != /* ]] || exit 0
command -v apt-get >/dev/null || die "there is no libmnl.a: install a static libmnl"
architecture=$(dpkg --print-architecture)
folder=$(cached "libmnl-$architecture" prepare_libmnl "$architecture")
install -D -m 644 -t "$1" "$folder"/usr/lib/*/libmnl.a
