/* SPDX-License-Identifier: GPL-2.0 */
/* One device of this namespace, by its name */
#ifndef SGEN_HOST_LINK_H
#define SGEN_HOST_LINK_H

#include "lib/human.h"
#include "lib/netlink.h"

/* Copper at 10 Gbit/s takes many seconds to negotiate. */
#define CARRIER_PATIENCE_NS (20ULL * NSEC_PER_SEC)

struct link_state {
	u32 index; /* 0 if there is no such device */
	bool loopback;
	bool up;
	bool running; /* It has a carrier. */
	u32 mtu;
	u32 least_mtu;
	u32 most_mtu;
	u8 xdp_mode;
	u32 xdp_program;
	u8 address[32];
};

struct ifinfomsg *link_begin(struct netlink_request *request, u16 type, const char *device);
struct link_state link_state_of(const char *device);
/*
 * Wait for a carrier, and for the end of duplicate address detection.  Returns false at
 * once if the device is down, or when @interrupt, which may be -1, becomes readable.
 */
bool link_await(const char *device, int interrupt);

/* A descriptor of its folder, even if /sys is another namespace's; or -1, as for loopback */
int sysfs_open_device(const char *device);
struct human sysfs_path(int folder, const char *file);

#endif
