#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Debian packages that are unpacked into a cache, because installing them would
# change this machine: kernels go into /boot, and sshd starts to listen.

cache=${SOCKGEN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sockgen}
source_package=linux-source-6.12

die()
{
	echo "$*" >&2
	exit 1
}

# Package lists of our own need no root, and are never older than the archive.
apt_private()
{
	"$1" -o Dir::State::Lists="$cache/apt/lists" -o Dir::Cache="$cache/apt" \
		-o APT::Sandbox::User="$(id -un)" "${@:2}"
}

apt_refresh()
{
	mkdir -p "$cache/apt/lists/partial"
	apt_private apt-get -qq update >&2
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

prepare_source()
{
	local folder=$1

	apt_refresh
	unpack "$folder" $source_package
	tar -C "$folder" -xf "$folder/usr/src/$source_package.tar.xz" \
		--strip-components=1 --exclude='drivers/gpu/drm/amd/include'
	rm -r "${folder:?}/usr/src" "${folder:?}/usr/share"
}

# cached NAME PREPARE [ARGUMENT]: fill the folder NAME once, and print its path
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
