/* SPDX-License-Identifier: GPL-2.0 */
/* Facts about this machine.  Each returns false if it cannot find its fact. */
#ifndef SGEN_HOST_HOST_H
#define SGEN_HOST_HOST_H

#include "core/settings.h"

#define PROBE_NAME 32
#define PROBE_BOOT_ID 40

/* The device by which a flow with these settings reaches @peer */
bool probe_route(const struct sgen_settings *settings, const struct sgen_address *peer,
		 char device[IFNAMSIZ]);
/* 0 unless the route has an MTU of its own, set or discovered */
u32 probe_path_mtu(const struct sgen_settings *settings, const struct sgen_address *peer);
bool probe_driver(const char *device, char driver[PROBE_NAME]);
bool probe_bus(const char *device, char bus[PROBE_NAME]);
/* Has it scatter-gather and checksum offload? */
bool probe_takes_pages(const char *device);
/* The first address of this namespace that others might reach */
bool probe_address(int family, struct sgen_address *address);
/* The same in every namespace of one running kernel */
bool probe_boot_id(char id[PROBE_BOOT_ID]);

#endif
