#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: initramfs.sh KERNEL BUILD-FOLDER COMMAND-FILE
#
# Write a guest's whole file system to standard output: busybox, some of this
# machine's programs (or another architecture's), some of the kernel's modules,
# and the project.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

here=$(dirname "$(realpath "$0")")
top=$(realpath "$here/../..")
# shellcheck source=cache.sh
. "$here/cache.sh"
kernel=$("$here/kernel.sh" "$1") build=$2 command=$3
foreign=
ours=("$top/tools/sockgen")
for source in "$top"/selftests/*.c; do
	ours+=("${source%.c}")
done
if [[ ${triplets[$1]-} ]]; then
	foreign=$(foreign_root "$1")
	libraries=("$foreign"/{,usr/}lib/"${multiarch[$1]}")
	ours=("${ours[@]/#*\//$build/}")
fi

programs=(bash ethtool flock ip iperf iperf3 jq modprobe netperfmeter nft nsenter nuttcp setpriv
	socat sockperf ss ssh ssh-keygen tc unshare)
[[ $foreign ]] || programs+=(mptcpize)
read -ra wanted <<<"${PROGRAMS-}"
programs+=("${wanted[@]}")
modules=(8021q bonding bridge configfs crc32c_generic dccp_diag dccp_ipv4 dccp_ipv6 inet_diag
	nf_tables nft_chain_nat nft_ct nft_limit nft_nat nft_numgen nft_objref nft_quota
	nft_reject_inet null_blk pktgen
	sch_fq sch_fq_codel sch_htb sch_netem sch_tbf sctp sctp_diag tcp_diag udp_diag veth vrf
	act_police cls_u32 sch_ingress
	authenc crypto_null drbg dummy ecb echainiv esp4 esp6 hmac jitterentropy_rng md5 sha3_generic
	sha512_generic xfrm_user vxlan
	8139cp e100 e1000 e1000e pcnet32 tulip virtio_net virtio_pci vmxnet3)

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

add_libraries()
{
	local library

	for library in $(ldd "$@" 2>/dev/null | grep -o '[[:space:]]/[^ ]*' | sort -u); do
		cp -L --parents "$library" "$root"
	done
}

# locate PROGRAM
locate()
{
	local PATH=$PATH

	[[ ! $foreign ]] || PATH=$foreign/usr/bin:$foreign/bin:$foreign/usr/sbin:$foreign/sbin
	# Under emulation jq 1.6 takes over half a second to start, and gojq an eighth of that.
	[[ $1 == jq ]] && command -v gojq && return
	command -v "$1" || die "the guest needs $1, which is missing"
}

add_programs()
{
	local name paths=()

	for name in "${programs[@]}" busybox; do
		paths+=("$(locate "$name")")
		cp -L "${paths[-1]}" "$root/usr/bin/$name"
	done
	mv "$root/usr/bin/busybox" "$root/bin"
	for name in $(busybox --list); do
		[[ -e $root/bin/$name ]] || ln -s busybox "$root/bin/$name"
	done
	ln -s /usr/bin/bash "$root/bin/bash"
	ln -s /usr/bin/modprobe "$root/sbin/modprobe"
	if [[ $foreign ]]; then
		# ldd cannot tell what these need, so they get all that came with them.
		mkdir -p "$root/lib"
		find "${libraries[@]}" -maxdepth 1 -name '*.so*' -exec cp -Pt "$root/lib" {} +
		return
	fi
	add_libraries "${paths[@]}" "${ours[@]}"
	# mptcpize preloads this by its path.
	find /usr/lib*/ -maxdepth 3 -name 'libmptcpwrap.so*' -exec cp -L --parents {} "$root" \;
	# pthread_cancel() loads this by name.
	cp -L --parents "$(realpath -s "$(gcc -print-file-name=libgcc_s.so.1)")" "$root"
}

# Without one, the tests that need it are skipped.
add_sshd()
{
	local folder=$foreign

	if [[ $("$here/kernel.sh" --stock) == host ]]; then
		return 0
	fi
	mkdir -p "$root/usr/lib" "$root/run/sshd"
	if [[ ! $foreign ]]; then
		folder=$(cached sshd prepare_sshd)
		cp -L "$folder"/usr/lib/*/libwrap.so.0 "$root/usr/lib"
		add_libraries "$folder/usr/sbin/sshd" "$root/usr/lib/libwrap.so.0"
	fi
	cp "$folder/usr/sbin/sshd" "$root/usr/bin"
	echo 'sshd:x:100:65534::/run/sshd:/bin/false' >>"$root/etc/passwd"
}

# add_folder VARIABLE NAME-IN-THE-GUEST
add_folder()
{
	local folder=${!1-}

	[[ $folder ]] || return 0
	[[ -d $folder ]] || die "$1 is '$folder', which is not a folder"
	cp -rL "$folder" "$root/$2"
	add_libraries "$folder"/*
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
	[[ ${NICS-} != *testnic* ]] || strip --strip-debug -o "$to/testnic.ko" "$build/testnic/testnic.ko"
	cp "$kernel/lib/modules/$release"/modules.{builtin,builtin.modinfo,order} "$to"
	depmod -b "$root" "$release"
}

add_project()
{
	(cd "$top" && cp -r --parents selftests/{*.sh,run,settings,bench} Documentation "$root/sockgen")
	install -D "${ours[0]}" "$root/sockgen/tools/sockgen"
	cp "${ours[@]:1}" "$root/sockgen/selftests"
	cp "$build/sockgen.ko" "$root/sockgen"
	strip --strip-debug "$root/sockgen/sockgen.ko"
	cp "$command" "$root/command"
	cp "$here/init" "$root/init"
	echo 'root:*:0:0::/root:/bin/sh' >"$root/etc/passwd"
	printf '127.0.0.1 localhost\n::1 localhost\n' >"$root/etc/hosts"
	printf 'tcp 6 TCP\nudp 17 UDP\n' >"$root/etc/protocols"
	printf 'hosts: files\nprotocols: files\n' >"$root/etc/nsswitch.conf"
}

# It is built only for this machine's architecture.
add_release()
{
	local from=$top/build/release to=$root/sockgen/build/release

	[[ ${WITH_RELEASE-} && ! $foreign ]] || return 0
	"$here/release.sh" "$1" >&2
	[[ -e $from/$1/sockgen.ko ]] || return 0
	install -D -t "$to" "$from/sockgen" "$from/source/kmod/core/stats_table.h"
	strip --strip-debug -o "$to/sockgen.ko" "$from/$1/sockgen.ko"
	add_libraries "$from/sockgen"
}

umask 022
mkdir -p "$root"/{bin,dev,etc,proc,root,run,sbin,sockgen,sys,tmp,usr/bin,var}
ln -s /run "$root/var/run"
add_programs
add_modules
add_project
add_release "$1"
add_sshd
add_folder PEERS peers
add_folder FOLDER folder
chmod -R a+rX "$root"
chmod 1777 "$root/tmp"
cd "$root"
find . | cpio --quiet -o -H newc -R 0:0
