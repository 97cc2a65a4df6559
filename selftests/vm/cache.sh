#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Debian packages that are unpacked into a cache, because installing them would
# change this machine: kernels go into /boot, and sshd starts to listen.

cache=${SOCKGEN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sockgen}
# Package lists of our own need no root, and are never older than the archive.
apt_folder=$cache/apt
apt_options=()

# The other architectures: each one's compiler, and its folder under /usr/lib
# shellcheck disable=SC2034 # for the scripts that include this
declare -A triplets=([i386]=i686-linux-gnu [arm64]=aarch64-linux-gnu)
# shellcheck disable=SC2034
declare -A multiarch=([i386]=i386-linux-gnu [arm64]=aarch64-linux-gnu)

die()
{
	echo "$*" >&2
	exit 1
}

apt_private()
{
	"$1" -o Dir::State::Lists="$apt_folder/lists" -o Dir::Cache="$apt_folder" \
		-o APT::Sandbox::User="$(id -un)" "${apt_options[@]}" "${@:2}"
}

apt_refresh()
{
	mkdir -p "$apt_folder/lists/partial"
	# apt would fail, where it finds another at work.
	(flock 9 && apt_private apt-get -qq update >&2) 9>"$apt_folder/refresh.lock"
}

# apt_switch SUITE ARCHITECTURE   to that part of the Debian mirror which apt uses already
apt_switch()
{
	local mirror

	apt_refresh
	# shellcheck disable=SC2016 # for apt
	mirror=$(apt_private apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	[[ $mirror ]] || die "apt uses no Debian mirror"
	apt_folder=$cache/apt-$1-$2
	mkdir -p "$apt_folder"
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" \
		>"$apt_folder/sources.list"
	apt_options=(-o "Dir::Etc::SourceList=$apt_folder/sources.list" -o Dir::Etc::SourceParts=-
		-o "APT::Architecture=$2" -o "APT::Architectures::=$2" -o Dir::State::status=/dev/null)
	apt_refresh
}

# unpack FOLDER PACKAGE...
unpack()
{
	local folder=$1 deb

	shift
	echo "Downloading into $cache: $*" >&2
	(cd "$folder" && apt_private apt-get -qq download "$@" >&2)
	for deb in "$folder"/*.deb; do
		dpkg -x "$deb" "$folder"
		rm "$deb"
	done
}

# prepare_source FOLDER [VERSION SUITE]
prepare_source()
{
	local folder=$1 package=linux-source-${2:-6.12}

	if [[ ${3-} ]]; then
		apt_switch "$3" amd64
	else
		apt_refresh
	fi
	unpack "$folder" "$package"
	tar -C "$folder" -xf "$folder/usr/src/$package.tar.xz" \
		--strip-components=1 --exclude='drivers/gpu/drm/amd/include'
	rm -r "${folder:?}/usr/src" "${folder:?}/usr/share"
}

# cached NAME PREPARE [ARGUMENT...]: fill the folder NAME once, and print its path
cached()
(
	folder=$cache/$1

	set -e
	mkdir -p "$cache"
	exec 9>"$folder.lock"
	flock 9
	if [[ ! -e $folder/.ready ]]; then
		rm -rf "$folder"
		mkdir "$folder"
		"$2" "$folder" "${@:3}"
		touch "$folder/.ready"
	fi
	echo "$folder"
)

prepare_sshd()
{
	apt_refresh
	unpack "$1" openssh-server libwrap0
}

# prepare_root FOLDER ARCHITECTURE PACKAGE...   with all that they depend on
prepare_root()
{
	local folder=$1 packages link

	apt_switch bookworm "$2"
	packages=$(apt_private apt-get -s install --no-install-recommends "${@:3}")
	mapfile -t packages < <(awk '$1 == "Inst" { print $2 }' <<<"$packages")
	unpack "$folder" "${packages[@]}"
	# Absolute links would lead to this machine's own files.
	find "$folder" -type l -lname '/*' | while read -r link; do
		ln -sfn "$(realpath -ms --relative-to="${link%/*}" "$folder$(readlink "$link")")" "$link"
	done
}

# foreign_root ARCHITECTURE   prints a folder with the tool's libraries, and any guest's programs
foreign_root()
{
	local packages=(libjansson-dev libmnl-dev libsodium-dev)

	[[ $1 != i386 ]] || packages+=(bash busybox-static ethtool iperf iperf3 iproute2 jq kmod
		netperfmeter nftables nuttcp openssh-server socat sockperf util-linux)
	cached "root-$1-$(cksum <<<"${packages[*]}" | cut -d' ' -f1)" prepare_root "$1" "${packages[@]}"
}
