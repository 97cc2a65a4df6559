#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The Debian packages, from a fresh clone.  They and dkms are unpacked, never installed.
#
# suite: all

# shellcheck source=lib_install.sh
. "$(dirname "$0")/lib_install.sh"

# The first case to ask makes $BUILT/root of them, for all.
need_packages()
{
	local package

	command -v dpkg-deb >/dev/null || skip "this is not Debian"
	BUILT=$TMP/.built
	[[ ! -d $BUILT/root ]] || return 0
	clone clone
	succeeds make -C clone deb
	mkdir -p "$BUILT"
	mv clone/build/sockgen{,-dkms}_"$VERSION"_*.deb "$BUILT" ||
		fail "there are no packages of version $VERSION"
	rm -rf clone
	for package in "$BUILT"/*.deb; do
		succeeds dpkg-deb -x "$package" "$BUILT/root"
	done
}

prepare_dkms()
{
	apt_refresh
	unpack "$1" dkms
}

# dkms ARGUMENT...   on root/, for the guests' kernel
dkms()
{
	local folder

	folder=$(cached dkms prepare_dkms) || fail "there is no dkms"
	mkdir -p trees/dkms
	PATH=$PATH:/usr/sbin mok_signing_key=$PWD/mok.key mok_certificate=$PWD/mok.pub \
		"$folder/usr/sbin/dkms" "$@" "sockgen/$VERSION" -k "$RELEASE" \
		--kernelsourcedir "$KDIR" --dkmstree "$PWD/trees/dkms" \
		--sourcetree "$PWD/root/usr/src" --installtree "$PWD/root/lib/modules"
}

lintian_has_no_complaint()
{
	need_packages
	succeeds "$TOP/scripts/need.sh" packages
	succeeds lintian --no-cfg --no-override --fail-on error,warning "$BUILT"/*.deb
}

# Only a unit that was enabled before is enabled again, or restarted.
the_service_is_left_off()
{
	need_packages
	succeeds dpkg-deb -e "$BUILT"/sockgen_*.deb control
	contains postinst "$(<control/postinst)" "if deb-systemd-helper debian-installed 'sockgen.service'"
	is "starts" "$(grep -E '(invoke|_dh_action=) ?(re)?start' control/postinst)" ""
}

# The kernel's number says otherwise, and counts for nothing.
dkms_skips_a_kernel_that_is_too_old()
{
	need_packages
	KDIR=$("$HERE/vm/kernel.sh" 5.10)/build || fail "there are no headers of 5.10"
	# Those ask for the compiler of their time.
	printf '#!/bin/sh\nexec gcc "$@"\n' >"$TMP/gcc-10"
	chmod +x "$TMP/gcc-10"
	cp -a "$BUILT/root" root
	RELEASE=7.0.0-vendor exits 77 'sockgen: this kernel is too old' dkms build
	is "errors of the compiler" "$(cat "$TMP"/command.* | grep -c 'error:')" 0
}

the_packages_do_the_main_job()
{
	local systemd

	need_packages
	find_kernel
	cp -a "$BUILT/root" root
	succeeds dkms build
	install -D -t "root/lib/modules/$RELEASE/updates/dkms" \
		trees/dkms/sockgen/"$VERSION/$RELEASE"/*/module/sockgen.ko
	succeeds make -C "$HERE" install INSTALL_PATH="$PWD/root/opt/kselftest"

	systemd=$(cached systemd prepare_root amd64 systemd) || fail "there is no systemd"
	mkdir -p root/etc/default
	(cd "$systemd" && cp -a --parents lib/systemd {,usr/}lib/x86_64-linux-gnu "$OLDPWD/root")
	rm -rf root/lib/systemd/system/*.wants root/lib/systemd/system-generators
	find root -xtype l -delete
	in_guest root "the_main_job /usr/bin/sockgen dkms" qualify_and_iperf3 the_unit
}

run_cases lintian_has_no_complaint the_service_is_left_off dkms_skips_a_kernel_that_is_too_old \
	the_packages_do_the_main_job
