#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The manual's recipe for a kernel's tree, compiled with O= in the smallest kernel
# that can have the module.
#
# suite: all

# shellcheck source=lib_install.sh
. "$(dirname "$0")/lib_install.sh"

OBJECTS=out/drivers/net/sockgen

# Links into the cached source, but for the files that change, and the Makefile, whose
# real path kbuild takes for the tree's.
make_tree()
{
	local folder file

	for folder in . drivers drivers/net; do
		[[ ! -L linux/$folder ]] || rm "linux/$folder"
		mkdir -p "linux/$folder"
		ln -s "$LINUX/$folder"/* "linux/$folder"
	done
	for file in Makefile drivers/net/{Kconfig,Makefile}; do
		cp --remove-destination "$LINUX/$file" "linux/$file"
	done
	LINUX=$PWD/linux succeeds env -C "$TOP" sh -ec "$(recipe "In a kernel's tree")"
}

# compile m|y
compile()
{
	local kbuild=(make -s -j"$(nproc)" -C linux O="$PWD/out")

	printf 'CONFIG_%s\n' 64BIT=y MODULES=y NET=y INET=y IPV6=m IP_DCCP=m "SOCKGEN=$1" >wanted
	succeeds "${kbuild[@]}" KCONFIG_ALLCONFIG="$PWD/wanted" allnoconfig
	is "options taken" "$(grep -cxE "CONFIG_(SOCKGEN|CONFIGFS_FS)=$1" out/.config)" 2
	succeeds "${kbuild[@]}" KCFLAGS=-Werror drivers/net/sockgen/
	contains probes "$(<$OBJECTS/sgen_probed.h)" SGEN_HAVE_UBUF_OPS
}

as_a_module_and_built_in()
{
	find_source
	succeeds "$TOP/scripts/need.sh" module kernel
	make_tree
	compile m
	contains symbols "$(nm $OBJECTS/sockgen.o)" ' T init_module'

	compile y
	succeeds ld -r -o whole.o --whole-archive $OBJECTS/built-in.a
	# configfs and the stack begin at earlier levels.
	contains sections "$(objdump -h whole.o)" .initcall6.init
	# The linker drops exit code, so only the exit call may refer to any.
	is "references to exit code" "$(objdump -r whole.o |
		awk '/^RELOCATION/ { section = $4 } /\.exit\.text$/ { print section }' |
		grep -vE 'exit|sites|orc|\.return')" ""
	is "symbols of IPv6 and DCCP, which are modules" \
		"$(nm -u whole.o | grep -E ' (ipv6|inet6|ip6|udpv6|dccp)_')" ""
}

run_cases as_a_module_and_built_in
