#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: initramfs.sh KERNEL-FOLDER MODULE COMMAND-FILE
#
# Write a guest's whole file system to standard output: busybox, some of this
# machine's programs, some of the kernel's modules, and the project.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

here=$(dirname "$(realpath "$0")")
top=$(realpath "$here/../..")
kernel=$1 module=$2 command=$3

programs=(bash ethtool ip iperf3 jq modprobe nft nsenter setpriv socat ss tc unshare)
modules=(configfs crc32c_generic dccp_ipv4 dccp_ipv6 inet_diag nf_tables nft_numgen
	nft_reject_inet pktgen sch_netem sch_tbf tcp_diag udp_diag veth vrf)

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

add_libraries()
{
	local library

	for library in $(ldd "$@" 2>/dev/null | grep -o '[[:space:]]/[^ ]*' | sort -u); do
		cp -L --parents "$library" "$root"
	done
}

add_programs()
{
	local name paths=()

	for name in "${programs[@]}"; do
		paths+=("$(command -v "$name")")
		cp -L "${paths[-1]}" "$root/usr/bin/$name"
	done
	cp -L "$(command -v busybox)" "$root/bin/busybox"
	for name in $(busybox --list); do
		[[ -e $root/bin/$name ]] || ln -s busybox "$root/bin/$name"
	done
	ln -s /usr/bin/bash "$root/bin/bash"
	ln -s /usr/bin/modprobe "$root/sbin/modprobe"
	add_libraries "${paths[@]}" "$root/bin/busybox" "$top/tools/sockgen" "$top/selftests/peer"
	# pthread_cancel() loads this by name.
	cp -L --parents "$(realpath -s "$(gcc -print-file-name=libgcc_s.so.1)")" "$root"
}

# Unpacked here, since that is slow under emulation
add_modules()
{
	local release file to

	release=$(basename "$kernel"/lib/modules/*)
	to=$root/lib/modules/$release
	mkdir -p "$to"
	for file in $(modprobe -d "$kernel" -S "$release" -C /dev/null -qa --show-depends \
		"${modules[@]}" | awk '$1 == "insmod" { print $2 }' | sort -u); do
		case $file in
		*.xz) xz -dc "$file" >"$to/$(basename "$file" .xz)" ;;
		*.zst) zstd -qdc "$file" >"$to/$(basename "$file" .zst)" ;;
		*.gz) gzip -dc "$file" >"$to/$(basename "$file" .gz)" ;;
		*) cp "$file" "$to" ;;
		esac
	done
	cp "$kernel/lib/modules/$release"/modules.{builtin,builtin.modinfo,order} "$to"
	depmod -b "$root" "$release"
}

add_project()
{
	(cd "$top" && cp -r --parents tools/sockgen selftests/{*.sh,run,settings,peer,bench} \
		"$root/sockgen")
	cp "$module" "$root/sockgen/sockgen.ko"
	strip --strip-debug "$root/sockgen/sockgen.ko"
	cp "$command" "$root/command"
	cp "$here/init" "$root/init"
	echo 'root:x:0:0::/root:/bin/bash' >"$root/etc/passwd"
	printf '127.0.0.1 localhost\n::1 localhost\n' >"$root/etc/hosts"
	echo 'hosts: files' >"$root/etc/nsswitch.conf"
}

mkdir -p "$root"/{bin,dev,etc,proc,root,run,sbin,sockgen,sys,tmp,usr/bin,var}
ln -s /run "$root/var/run"
add_programs
add_modules
add_project
chmod -R a+rX "$root"
chmod 1777 "$root/tmp"
cd "$root"
find . | cpio --quiet -o -H newc -R 0:0
