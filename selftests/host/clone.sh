#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# From a fresh clone into a guest, by the manual's recipe.  The clone is gone before
# the guest starts.
#
# suite: all

# shellcheck source=lib_install.sh
. "$(dirname "$0")/lib_install.sh"

a_clone_installs_and_runs()
{
	local root=$PWD/root

	find_kernel
	find_source
	clone clone
	succeeds make -C clone static
	GUEST=$root KDIR=$KDIR LINUX=$LINUX MODULE=$PWD/clone/sockgen.ko \
		succeeds env -C clone sh -ec "$(recipe 'Selftests in a CI guest')"
	install -D -t root/opt/static clone/build/static/sockgen

	cp -a root undone
	succeeds make -C clone uninstall modules_uninstall DESTDIR="$PWD/undone" KDIR="$KDIR"
	is "left after uninstalling" "$(find undone/lib undone/usr ! -type d)" ""

	rm -rf clone
	in_guest root "the_main_job /usr/local/bin/sockgen updates" the_kernels_runner \
		background_load the_static_far_end static_look_up_ignores_nsswitch \
		qualify_and_iperf3 the_installed_program_deploys
}

run_cases a_clone_installs_and_runs
