#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: need.sh GROUP...
#
# Make sure that what each group of jobs needs is on this machine.  On Debian
# and its relatives the missing packages are installed, after saying so;
# elsewhere they are named.
set -eu
PATH=$PATH:/usr/sbin:/sbin

# Each word is PACKAGE:PROOF.  A proof is a command, a path, a C header or a Python module.
declare -A groups=(
	[tool]="gcc:gcc make:make libc6-dev:stdio.h libjansson-dev:jansson.h
		libmnl-dev:libmnl/libmnl.h libsodium-dev:sodium.h
		clang:clang libbpf-dev:bpf/skel_internal.h"
	[unit]="libcmocka-dev:cmocka.h"
	[module]="gcc:gcc make:make libelf-dev:libelf.h libssl-dev:openssl/opensslv.h
		kmod:depmod xz-utils:xz"
	[guest]="qemu-system-x86:qemu-system-x86_64 busybox-static:busybox cpio:cpio
		iproute2:tc nftables:nft ethtool:ethtool iperf3:iperf3 jq:jq socat:socat
		util-linux:setpriv openssh-client:ssh git:git iperf:iperf nuttcp:nuttcp
		sockperf:sockperf netperfmeter:netperfmeter gojq:gojq openssl:openssl
		mptcpize:mptcpize"
	[man]="python3-sphinx:sphinx-build"
	[deb]="build-essential:g++ dpkg-dev:dpkg-buildpackage debhelper:dh dh-dkms:dh_dkms"
	[pages]="man-db:man"
	[packages]="lintian:lintian"
	[fuzz]="clang:clang
		libclang-rt-dev:$(clang -print-resource-dir 2>/dev/null || true)/include/sanitizer/asan_interface.h"
	[profile]="linux-perf:perf"
	[i386]="gcc-i686-linux-gnu:i686-linux-gnu-gcc libc6-dev-i386-cross:/usr/i686-linux-gnu/lib/libc.so"
	[arm64]="gcc-aarch64-linux-gnu:aarch64-linux-gnu-gcc
		libc6-dev-arm64-cross:/usr/aarch64-linux-gnu/lib/libc.so"
	[coccinelle]="coccinelle:spatch"
	[kernel]="flex:flex bison:bison bc:bc perl:perl"
	[lint]="git:git perl:perl sparse:sparse clang-format:clang-format
		shellcheck:shellcheck python3-sphinx:sphinx-build mypy:mypy python3-matplotlib:matplotlib.py"
	[report]="python3-matplotlib:matplotlib.py chromium:chromium"
)

present()
{
	case $1 in
	/*) test -e "$1" ;;
	*.h) echo "#include <$1>" | gcc -E - >/dev/null 2>&1 ;;
	*.py) /usr/bin/python3 -c "import ${1%.py}" 2>/dev/null ;;
	*) command -v "$1" >/dev/null ;;
	esac
}

missing=()
for group; do
	for word in ${groups[$group]}; do
		present "${word#*:}" || [[ " ${missing[*]} " == *" ${word%%:*} "* ]] ||
			missing+=("${word%%:*}")
	done
done
((${#missing[@]})) || exit 0

if ! command -v apt-get >/dev/null; then
	echo "Install these first (Debian's names): ${missing[*]}" >&2
	exit 1
fi

as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then
	if ! command -v sudo >/dev/null; then
		echo "Run this as root first: apt-get install ${missing[*]}" >&2
		exit 1
	fi
	as_root=(sudo "${as_root[@]}")
fi
echo "Installing with apt-get: ${missing[*]}" >&2
"${as_root[@]}" apt-get -qq update >&2
"${as_root[@]}" apt-get -qq install --no-install-recommends "${missing[@]}" >&2
