#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "make install", "make uninstall" and the selftests' own, into a folder.

# shellcheck source=lib_install.sh
. "$(dirname "$0")/lib_install.sh"

# page NAME SECTION   as text, into $TMP/command.out
page()
{
	MANWIDTH=200 exits 0 '' man --warnings -M "$prefix/share/man" "$2" "$1"
	is "warnings for $1" "$(<"$TMP/command.err")" ""
}

check_pages()
{
	local option

	page sockgen-bisect 1
	says 'sockgen-bisect PREPARE PEER' 'sockgen run [OPTION...] [PEER]' 'sockgen-serve(1)' \
		'Ctrl-C stops the senders' "$VERSION"
	for option in $(sockgen run --help | grep -oE -e '--[a-z0-9-]+'); do
		says "$option"
	done
	page sockgen 4
	says 'A flow is a directory'
}

# The prefix really exists, so that systemd can find the program.
install_and_uninstall()
{
	local prefix="$PWD/a prefix"

	succeeds "$TOP/scripts/need.sh" pages
	mkdir -p "$prefix/share/man/man1"
	touch "$prefix/share/man/man1/other.1"
	succeeds make -C "$TOP" install PREFIX="$prefix"
	is version "$("$prefix/bin/sockgen" --version)" "sockgen $VERSION"
	check_pages
	contains completion "$(bash -c '. "$1"; complete -p' - \
		"$prefix/share/bash-completion/completions/sockgen")" ' sockgen'
	contains unit "$(<"$prefix/lib/systemd/system/sockgen.service")" "\"$prefix/bin/sockgen\" serve"

	succeeds make -C "$TOP" uninstall PREFIX="$prefix"
	is "files left" "$(find "$prefix" ! -type d)" "$prefix/share/man/man1/other.1"
}

systemd_accepts_the_unit()
{
	command -v systemd-analyze >/dev/null || skip "systemd-analyze is missing"
	sed "s|@BINDIR@|$(dirname "$SOCKGEN")|" "$TOP/packaging/sockgen.service.in" >sockgen.service
	succeeds systemd-analyze verify --man=no ./sockgen.service
	is complaints "$(grep sockgen "$TMP/command.out")" ""
	succeeds systemd-analyze security --offline=true --threshold=30 ./sockgen.service
}

a_collection_joins_a_kselftest_tree()
{
	local test

	mkdir tree
	printf 'net:one.sh\nsockgen:gone.sh\n' >tree/kselftest-list.txt
	succeeds make -C "$HERE" install INSTALL_PATH="$PWD/tree"
	is "other lines" "$(grep -E '^net|gone|:lib' tree/kselftest-list.txt)" net:one.sh
	grep -qx sockgen:tcp.sh tree/kselftest-list.txt || fail "tcp.sh is not listed"
	for test in $(sed -n 's/^sockgen://p' tree/kselftest-list.txt) peer; do
		[[ -x tree/sockgen/$test ]] || fail "$test is not installed"
	done
	is settings "$(<tree/sockgen/settings)" "$(<"$HERE/settings")"
}

mistakes()
{
	exits 2 'must begin with /' make -C "$TOP" uninstall DESTDIR="$PWD/" PREFIX=usr
	exits 2 'no kernel headers' make -C "$TOP" modules_uninstall DESTDIR="$PWD" KDIR="$PWD"
	exits 2 'Set INSTALL_PATH' make -C "$HERE" install
	exits 2 "not a kernel's source" make -C "$HERE" install INSTALL_PATH="$PWD/tree" KSRC="$PWD"
	is "files made" "$(ls)" ""
}

run_cases install_and_uninstall systemd_accepts_the_unit a_collection_joins_a_kselftest_tree mistakes
