// SPDX-License-Identifier: GPL-2.0
#include "header.h"

#define PKTGEN_MAGIC 0xbe9be955
#define DECOY_MAGIC 0xbadc5a11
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

static void put_word(u8 *head, unsigned int index, u32 value)
{
	__be32 word = cpu_to_be32(value);

	memcpy(head + index * sizeof(word), &word, sizeof(word));
}

static u32 get_word(const u8 *head, unsigned int index)
{
	__be32 word;

	memcpy(&word, head + index * sizeof(word), sizeof(word));
	return be32_to_cpu(word);
}

static void iperf3_write(u8 *head, const struct sgen_stamp *stamp)
{
	put_word(head, 0, stamp->seconds);
	put_word(head, 1, stamp->microseconds);
	put_word(head, 2, stamp->sequence);
}

/* It has no magic number, so only an impossible time gives a stranger away. */
static bool iperf3_read(const u8 *head, struct sgen_stamp *stamp)
{
	stamp->seconds = get_word(head, 0);
	stamp->microseconds = get_word(head, 1);
	stamp->sequence = get_word(head, 2);
	return stamp->microseconds <= USEC_PER_SEC;
}

static void iperf3_64_write(u8 *head, const struct sgen_stamp *stamp)
{
	iperf3_write(head, stamp);
	put_word(head, 2, stamp->sequence >> 32);
	put_word(head, 3, stamp->sequence);
}

static bool iperf3_64_read(const u8 *head, struct sgen_stamp *stamp)
{
	bool valid = iperf3_read(head, stamp);

	stamp->sequence = stamp->sequence << 32 | get_word(head, 3);
	return valid;
}

static void iperf2_write(u8 *head, const struct sgen_stamp *stamp)
{
	const struct sgen_iperf2_wire wire = {
		.id = cpu_to_be32((u32)stamp->sequence),
		.seconds = cpu_to_be32(stamp->seconds),
		.microseconds = cpu_to_be32(stamp->microseconds),
		.id_high = cpu_to_be32(stamp->sequence >> 32),
		.flags = cpu_to_be32(SGEN_IPERF2_WIDE_ID),
	};

	memcpy(head, &wire, sizeof(wire));
}

static bool iperf2_read(const u8 *head, struct sgen_stamp *stamp)
{
	struct sgen_iperf2_wire wire;

	memcpy(&wire, head, sizeof(wire));
	stamp->sequence = (s32)be32_to_cpu(wire.id);
	if (wire.flags & cpu_to_be32(SGEN_IPERF2_WIDE_ID))
		stamp->sequence = (u64)be32_to_cpu(wire.id_high) << 32 | be32_to_cpu(wire.id);
	stamp->seconds = be32_to_cpu(wire.seconds);
	stamp->microseconds = be32_to_cpu(wire.microseconds);
	return (s64)stamp->sequence >= 0 && stamp->microseconds <= USEC_PER_SEC;
}

/* lat_udp's is a counter alone, and a negative one would shut its server down. */
static void lmbench_write(u8 *head, const struct sgen_stamp *stamp)
{
	put_word(head, 0, stamp->sequence & U32_MAX / 2);
}

static bool lmbench_read(const u8 *head, struct sgen_stamp *stamp)
{
	*stamp = (struct sgen_stamp){ .sequence = get_word(head, 0) };
	return stamp->sequence <= U32_MAX / 2;
}

const struct sgen_header sgen_header_table[] = {
	[SGEN_HEADER_PKTGEN] = { sizeof(struct pktgen_wire), 4, pktgen_write, pktgen_read, true },
	[SGEN_HEADER_NONE] = {},
	[SGEN_HEADER_IPERF3] = { 12, 8, iperf3_write, iperf3_read },
	[SGEN_HEADER_IPERF3_64] = { 16, 12, iperf3_64_write, iperf3_64_read },
	[SGEN_HEADER_IPERF2] = { sizeof(struct sgen_iperf2_wire), 0, iperf2_write, iperf2_read },
	[SGEN_HEADER_LMBENCH] = { 4, 0, lmbench_write, lmbench_read },
};

void sgen_stamp_set_time(struct sgen_stamp *stamp, u64 wall_ns)
{
	u64 rest;

	stamp->seconds = div64_u64_rem(wall_ns, NSEC_PER_SEC, &rest);
	stamp->microseconds = (u32)rest / NSEC_PER_USEC;
}

void sgen_decoy_mark(u8 *head)
{
	put_word(head, 0, DECOY_MAGIC);
}

bool sgen_is_decoy(const u8 *head, size_t len)
{
	return len >= sizeof(struct pktgen_wire) && get_word(head, 0) == DECOY_MAGIC;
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
