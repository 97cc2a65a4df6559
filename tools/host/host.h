/* SPDX-License-Identifier: GPL-2.0 */
/* Single questions about this host.  Each returns false if it cannot find the answer. */
#ifndef SGEN_HOST_HOST_H
#define SGEN_HOST_HOST_H

#include "core/settings.h"
#include "model/codec.h"

#define PROBE_NAME 32
#define PROBE_BOOT_ID 40

/* The device by which a flow with these settings reaches @peer */
bool probe_route(const struct sgen_settings *settings, const struct sgen_address *peer,
		 char device[IFNAMSIZ]);
/* The address that it then sends from */
bool probe_source(const struct sgen_settings *settings, const struct sgen_address *peer,
		  struct sgen_address *source);
/* 0 unless the route has an MTU of its own, set or discovered */
u32 probe_path_mtu(const struct sgen_settings *settings, const struct sgen_address *peer);
/* The caller frees these two, which are absent if they are not known. */
struct text probe_driver(const char *device);
struct text probe_kernel(void);
bool probe_bus(const char *device, char bus[PROBE_NAME]);
/* Does the device have scatter-gather and checksum offload? */
bool probe_takes_pages(const char *device);
/* The first address of this namespace that others might reach */
bool probe_address(int family, struct sgen_address *address);
/* The same in every namespace of one running kernel */
bool probe_boot_id(char id[PROBE_BOOT_ID]);

#endif
