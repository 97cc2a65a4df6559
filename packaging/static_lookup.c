// SPDX-License-Identifier: GPL-2.0
/*
 * For the static program only.  glibc has these two sources of host names built in.
 * For any other in nsswitch.conf it would load a library of the machine that it runs
 * on, which crashes unless that is from the very same glibc.
 */
#include <nss.h>

static void __attribute__((constructor)) use_built_in_lookup(void)
{
	__nss_configure_lookup("hosts", "files dns");
}
