#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: kernel.sh NAME     make a guest kernel ready, and print its folder
#        kernel.sh --stock  print the names of the stock kernels to be had here
#
# NAME is one of Debian's packages (6.1, 6.12, rt, i386, or the headers of arm64 or
# 5.10), a debug build of Debian's source (debug for 6.12, or 7.3), uml for that 7.3 as
# User-Mode Linux, host for the running kernel, or the path of a built kernel tree.
# The folder holds vmlinuz, build (the KDIR) and lib/modules.
#  Packages are unpacked into a cache, never
# installed: even Debian's headers would put a kernel into /boot.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

here=$(dirname "$(realpath "$0")")
# shellcheck source=cache.sh
. "$here/cache.sh"

# dependency PACKAGE PATTERN: the first package it needs whose name matches
dependency()
{
	apt_private apt-cache depends "$1" |
		awk -v pattern="$2" '/Depends:/ && $2 ~ pattern && !seen++ { print $2 }
			END { exit !seen }' ||
		die "apt offers no $1; KERNELS=host uses the running kernel instead"
}

# prepare_headers FOLDER METAPACKAGE [ARCHITECTURE [SUITE]]   sets release
prepare_headers()
{
	local folder=$1 headers common kbuild

	if [[ ${3-} ]]; then
		apt_switch "${4:-bookworm}" "$3"
	else
		apt_refresh
	fi
	headers=$(dependency "$2" '^linux-headers-')
	common=$(dependency "$headers" '-common(-rt)?$')
	kbuild=$(dependency "$headers" '^linux-kbuild-')
	release=${headers#linux-headers-}
	unpack "$folder" "$headers" "$common"
	# Its programs run on this machine, whatever the kernel is for.
	(
		[[ ${3-} == amd64 ]] || apt_folder=$cache/apt apt_options=()
		unpack "$folder" "$kbuild"
	)

	echo "include $folder/usr/src/$common/Makefile" >"$folder/usr/src/$headers/Makefile"
	# Given a vmlinux, kbuild wants pahole for type information that no test reads.
	rm -f "$folder/usr/src/$headers/vmlinux"
	ln -s "usr/src/$headers" "$folder/build"
}

prepare_stock()
{
	local folder=$1 release

	prepare_headers "$@"
	unpack "$folder" "linux-image-$release-unsigned"
	ln -s "boot/vmlinuz-$release" "$folder/vmlinuz"
	[[ -d $folder/lib/modules ]] || ln -s usr/lib "$folder/lib"
	depmod -b "$folder" "$release"
}

# prepare_built FOLDER ARCH IMAGE OPTIONS SOURCE-NAME [VERSION SUITE]
prepare_built()
{
	local folder=$1 image=$3 source missing
	local -x ARCH=$2

	"$here/../../scripts/need.sh" kernel
	source=$(cached "$5" prepare_source "${@:6}")
	echo "Building a kernel in $folder; this is done once" >&2
	echo "$4" >"$folder/wanted"
	make -s -C "$source" O="$folder/build" KCONFIG_ALLCONFIG="$folder/wanted" allnoconfig >&2
	if missing=$(grep -vxFf "$folder/build/.config" "$folder/wanted"); then
		die "the kernel did not take: $missing"
	fi
	make -s -C "$folder/build" -j"$(nproc)" "${image##*/}" modules >&2
	make -s -C "$folder/build" INSTALL_MOD_PATH="$folder" modules_install >&2
	ln -s "build/$image" "$folder/vmlinuz"
}

# built_kernel NAME ARCH IMAGE OPTIONS SOURCE-NAME [VERSION SUITE]   other options make a new one
built_kernel()
{
	local options

	options=$(grep '^CONFIG' <<<"$4")
	cached "$1-$(cksum <<<"$options" | cut -d' ' -f1)" prepare_built "$2" "$3" "$options" "${@:5}"
}

# debug_kernel NAME SOURCE-NAME [VERSION SUITE]
debug_kernel()
{
	built_kernel "debug-$1" x86 arch/x86/boot/bzImage \
		"$(cat "$here/debug.config" "$here/debug-$1.config")" "${@:2}"
}

prepare_host()
{
	local folder=$1 release modules image

	release=$(uname -r)
	modules=/lib/modules/$release
	[[ -e $modules/build/Makefile ]] ||
		die "the running kernel's headers are missing: there is no $modules/build"
	for image in "/boot/vmlinuz-$release" "$modules/vmlinuz" ""; do
		[[ -r $image ]] && break
	done
	[[ $image ]] || die "the running kernel's image, /boot/vmlinuz-$release, cannot be read"
	mkdir -p "$folder/lib/modules"
	ln -s "$modules" "$folder/lib/modules/"
	ln -s "$modules/build" "$folder/build"
	ln -s "$image" "$folder/vmlinuz"
}

# lacking TREE OPTION...   prints those that its kernel has neither built in nor as modules
lacking()
{
	local option

	for option in "${@:2}"; do
		grep -q "^CONFIG_$option=" "$1/.config" || echo -n " $option"
	done
}

# prepare_tree FOLDER TREE   only links, so that the tree is never written to
prepare_tree()
{
	local folder=$1 tree=$2 release modules missing options

	missing=$(lacking "$tree" X86_64 MODULE_UNLOAD BLK_DEV_INITRD DEVTMPFS SERIAL_8250_CONSOLE \
		BINFMT_ELF BINFMT_SCRIPT PROC_FS SYSFS INET CONFIGFS_FS)
	[[ ! $missing ]] || die "a guest needs these options, which $tree lacks:$missing"
	mapfile -t options < <(sed 's/^CONFIG_//; s/=.*//' "$here/../config")
	missing=$(lacking "$tree" "${options[@]}")
	[[ ! $missing ]] || echo "Some tests need these options, which $tree lacks:$missing" >&2

	release=$(<"$tree/include/config/kernel.release")
	modules=$folder/lib/modules/$release
	mkdir -p "$modules/kernel"
	sed "s|^|$tree/|; s/\\.o$/.ko/" "$tree/modules.order" | xargs -r ln -sft "$modules/kernel"
	cp "$tree"/modules.{builtin,builtin.modinfo,order} "$modules"
	depmod -b "$folder" "$release"
	ln -s "$tree" "$folder/build"
	ln -s "$tree/arch/x86/boot/bzImage" "$folder/vmlinuz"
}

# own_tree TREE   a build with other options, modules or symbols makes a new folder
own_tree()
{
	local tree file

	tree=$(realpath -m "$1")
	for file in .config arch/x86/boot/bzImage modules.order Module.symvers; do
		[[ -e $tree/$file ]] || die "$tree is not a built x86 kernel with modules: it has no $file"
	done
	cached "tree-$(cat - "$tree"/{.config,modules.order,Module.symvers,include/config/kernel.release} \
		<<<"$tree" | cksum | cut -d' ' -f1)" prepare_tree "$tree"
}

# The caller's KDIR, M and the like are not meant for the kernel's own build.
unset MAKEFLAGS MAKELEVEL

case ${1-} in
6.1) cached 6.1 prepare_stock linux-headers-amd64 ;;
6.12) cached 6.12 prepare_stock linux-headers-6.12-amd64 ;;
rt) cached rt prepare_stock linux-headers-6.12-rt-amd64 ;;
i386) cached i386 prepare_stock linux-headers-686-pae i386 ;;
arm64) cached arm64 prepare_headers linux-headers-arm64 arm64 ;;
5.10) cached 5.10 prepare_headers linux-headers-amd64 amd64 bullseye ;;
*/*) own_tree "$1" ;;
debug) debug_kernel 6.12 source ;;
7.3) debug_kernel 7.3 source-7.3 7.3 trixie-backports ;;
# Before 6.13, it cannot start on a CPU with AMX, whose registers it has no room for.
uml) built_kernel uml-7.3 um vmlinux "$(<"$here/uml.config")" source-7.3 7.3 trixie-backports ;;
host) cached "host-$(uname -r)" prepare_host ;;
--stock)
	# Debian 12 is the release that carries both.
	if grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
		echo 6.1 6.12
	else
		echo host
	fi
	;;
*) die "unknown kernel '${1-}': choose 6.1, 6.12, rt, i386, arm64, debug, 7.3, uml, host, or a path" ;;
esac
