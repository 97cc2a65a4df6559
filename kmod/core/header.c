// SPDX-License-Identifier: GPL-2.0
#include "header.h"

#define PKTGEN_MAGIC 0xbe9be955
#define NOTICE_MAGIC 0x736f636b67656e31ULL /* "sockgen1" */

struct pktgen_wire {
	__be32 magic;
	__be32 sequence;
	__be32 seconds;
	__be32 microseconds;
};

struct notice_wire {
	__be64 magic;
	__be32 kind;
	__be32 to_follow;
	__be64 datagrams;
	__be64 sent_us;
};

static void pktgen_write(u8 *head, const struct sgen_stamp *stamp)
{
	const struct pktgen_wire wire = {
		.magic = cpu_to_be32(PKTGEN_MAGIC),
		.sequence = cpu_to_be32((u32)stamp->sequence),
		.seconds = cpu_to_be32(stamp->seconds),
		.microseconds = cpu_to_be32(stamp->microseconds),
	};

	memcpy(head, &wire, sizeof(wire));
}

static bool pktgen_read(const u8 *head, struct sgen_stamp *stamp)
{
	struct pktgen_wire wire;

	memcpy(&wire, head, sizeof(wire));
	stamp->sequence = be32_to_cpu(wire.sequence);
	stamp->seconds = be32_to_cpu(wire.seconds);
	stamp->microseconds = be32_to_cpu(wire.microseconds);
	return wire.magic == cpu_to_be32(PKTGEN_MAGIC);
}

const struct sgen_header sgen_header_table[] = {
	[SGEN_HEADER_PKTGEN] = { sizeof(struct pktgen_wire), pktgen_write, pktgen_read },
	[SGEN_HEADER_NONE] = { 0, NULL, NULL },
};

void sgen_stamp_set_time(struct sgen_stamp *stamp, u64 wall_ns)
{
	u64 rest;

	stamp->seconds = div64_u64_rem(wall_ns, NSEC_PER_SEC, &rest);
	stamp->microseconds = (u32)rest / NSEC_PER_USEC;
}

void sgen_notice_write(u8 wire[SGEN_NOTICE_SIZE], const struct sgen_notice *notice)
{
	const struct notice_wire fields = {
		.magic = cpu_to_be64(NOTICE_MAGIC),
		.kind = cpu_to_be32(notice->kind),
		.to_follow = cpu_to_be32(notice->to_follow),
		.datagrams = cpu_to_be64(notice->datagrams),
		.sent_us = cpu_to_be64(notice->sent_us),
	};

	memcpy(wire, &fields, SGEN_NOTICE_SIZE);
}

bool sgen_notice_read(const u8 *head, size_t len, struct sgen_notice *notice)
{
	struct notice_wire wire;

	if (len != SGEN_NOTICE_SIZE)
		return false;
	memcpy(&wire, head, sizeof(wire));
	notice->kind = be32_to_cpu(wire.kind);
	notice->to_follow = be32_to_cpu(wire.to_follow);
	notice->datagrams = be64_to_cpu(wire.datagrams);
	notice->sent_us = be64_to_cpu(wire.sent_us);
	return wire.magic == cpu_to_be64(NOTICE_MAGIC);
}
