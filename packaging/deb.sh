#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Build the Debian packages into build/.  That is done in a copy of the source,
# with a changelog made from version.h, so that the version is written only there.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$(sed -n 's/^#define SGEN_VERSION "\(.*\)"$/\1/p' kmod/core/version.h)
maintainer=$(sed -n 's/^Maintainer: //p' packaging/debian/control)
when=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
stage=build/deb/sockgen-$version

umask 022
rm -rf build/deb
mkdir -p "$stage"
tar -c --exclude=tools/sockgen --exclude='*.o' --exclude='.*.cmd' COPYING Documentation Kbuild \
	Makefile README.md kmod packaging scripts selftests tools | tar -x -C "$stage"
cp -r packaging/debian "$stage"
cat >"$stage/debian/changelog" <<-END
	sockgen ($version) unstable; urgency=medium

	  * Built from the source of sockgen $version.

	 -- $maintainer  $(date -uR -d "@$when")
END

# The caller's PREFIX, DESTDIR and the like are not meant for the packages.
unset MAKEFLAGS MAKELEVEL DESTDIR
if ! (cd "$stage" && dpkg-buildpackage --build=binary --no-sign --no-pre-clean) \
	>build/deb/log 2>&1; then
	tail -n 30 build/deb/log >&2
	echo "The packages were not built; the whole log is build/deb/log" >&2
	exit 1
fi
for package in build/deb/sockgen{,-dkms}_*.deb; do
	cp "$package" build
	echo "build/${package##*/}"
done
