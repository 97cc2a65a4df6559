/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SGEN_HOST_LIFELINES_H
#define SGEN_HOST_LIFELINES_H

/*
 * What the user would lose with @device, even through a device above it: "the default
 * route" or "your ssh connection".  NULL if it is neither.
 */
const char *find_lifeline(const char *device);

#endif
