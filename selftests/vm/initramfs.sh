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
# shellcheck source=cache.sh
. "$here/cache.sh"
kernel=$1 module=$2 command=$3

programs=(bash ethtool ip iperf iperf3 jq modprobe netperfmeter nft nsenter nuttcp setpriv socat
	sockperf ss ssh ssh-keygen tc unshare)
read -ra wanted <<<"${PROGRAMS-}"
programs+=("${wanted[@]}")
modules=(8021q bonding bridge configfs crc32c_generic dccp_diag dccp_ipv4 dccp_ipv6 inet_diag
	nf_tables nft_chain_nat nft_ct nft_limit nft_nat nft_numgen nft_objref nft_reject_inet null_blk pktgen
	sch_fq sch_fq_codel sch_htb sch_netem sch_tbf sctp tcp_diag udp_diag veth vrf
	8139cp e100 e1000 e1000e pcnet32 tulip virtio_net virtio_pci)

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

# Without one, the tests that need it are skipped.
add_sshd()
{
	local folder

	if [[ $("$here/kernel.sh" --stock) == host ]]; then
		return 0
	fi
	folder=$(cached sshd prepare_sshd)
	cp "$folder/usr/sbin/sshd" "$root/usr/bin"
	mkdir -p "$root/usr/lib" "$root/run/sshd"
	cp -L "$folder"/usr/lib/*/libwrap.so.0 "$root/usr/lib"
	add_libraries "$folder/usr/sbin/sshd" "$root/usr/lib/libwrap.so.0"
	echo 'sshd:x:100:65534::/run/sshd:/bin/false' >>"$root/etc/passwd"
}

# Programs that Debian does not package, for the tests and benchmarks that can use them
add_peers()
{
	[[ ${PEERS-} ]] || return 0
	[[ -d $PEERS ]] || die "PEERS is '$PEERS', which is not a folder"
	cp -rL "$PEERS" "$root/peers"
	add_libraries "$PEERS"/*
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
		Documentation "$root/sockgen")
	cp "$module" "$root/sockgen/sockgen.ko"
	strip --strip-debug "$root/sockgen/sockgen.ko"
	cp "$command" "$root/command"
	cp "$here/init" "$root/init"
	echo 'root:*:0:0::/root:/bin/sh' >"$root/etc/passwd"
	printf '127.0.0.1 localhost\n::1 localhost\n' >"$root/etc/hosts"
	printf 'tcp 6 TCP\nudp 17 UDP\n' >"$root/etc/protocols"
	printf 'hosts: files\nprotocols: files\n' >"$root/etc/nsswitch.conf"
}

umask 022
mkdir -p "$root"/{bin,dev,etc,proc,root,run,sbin,sockgen,sys,tmp,usr/bin,var}
ln -s /run "$root/var/run"
add_programs
add_modules
add_project
add_sshd
add_peers
chmod -R a+rX "$root"
chmod 1777 "$root/tmp"
cd "$root"
find . | cpio --quiet -o -H newc -R 0:0
