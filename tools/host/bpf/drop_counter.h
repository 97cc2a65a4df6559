/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that drop_counter.c shares with the tool */
#ifndef SGEN_HOST_BPF_DROP_COUNTER_H
#define SGEN_HOST_BPF_DROP_COUNTER_H

#include <linux/types.h>

/* The last slot takes the reasons of other subsystems, such as mac80211, which are larger. */
#define DROP_SLOTS 256
/* More than this, in the first second or on average since the start, is a flood. */
#define DROPS_A_SECOND_MAX 8000

struct port_set {
	__u8 bits[65536 / 8];
};

/* A packet is the test's if it passes between a `near` port and a `far` one. */
struct drop_query {
	__u64 began_ns;
	__u32 netns; /* its inode */
	__u8 protocol;
	__u8 is_end; /* The near ports are this namespace's own. */
	__u8 loopback; /* So are the far ones. */
	__u8 stops_in_flood;
	__u32 far_address[4]; /* only for an observer; IPv4 takes the first word */
	struct port_set near;
	struct port_set far;
};

struct drop_slot {
	__u64 ours;
	__u64 others;
	char name[64];
};

struct drop_counts {
	__u64 events;
	__u64 events_allowed;
	__u64 first_ns; /* of the test's drops; 0 until then */
	__u64 stopped_ns; /* 0 unless there was a flood */
	struct drop_slot slots[DROP_SLOTS];
};

struct drop_memory {
	struct drop_query query;
	struct drop_counts counts;
};

#endif
