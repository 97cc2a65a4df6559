/* SPDX-License-Identifier: GPL-2.0 */
/* What datagrams carry besides payload: a header each, and a few notices */
#ifndef SGEN_CORE_HEADER_H
#define SGEN_CORE_HEADER_H

#include "base.h"

/* A sink looks at no more of a datagram than this, unless it verifies. */
#define SGEN_HEAD_SIZE 32
#define SGEN_NOTICE_SIZE 32
/* With checksum zero, this much at the end of a datagram is no part of the payload. */
#define SGEN_TRAILER_SIZE 2
/* Beyond this, a header is the same in every datagram. */
#define SGEN_STAMP_SIZE 16

enum sgen_header_id {
	SGEN_HEADER_PKTGEN,
	SGEN_HEADER_NONE,
	SGEN_HEADER_IPERF3,
	SGEN_HEADER_IPERF3_64,
	SGEN_HEADER_IPERF2,
	SGEN_HEADER_LMBENCH,
};

struct sgen_stamp {
	u64 sequence;
	/* The sender's wall clock; both 0 if it gave none */
	u32 seconds;
	u32 microseconds;
};

struct sgen_header {
	u32 len; /* 0: there is no header, and no operations */
	u32 sequence_at; /* the offset of the low 32 bits of its number */
	void (*write)(u8 *head, const struct sgen_stamp *stamp);
	/* Returns false if the bytes are not this header. */
	bool (*read)(const u8 *head, struct sgen_stamp *stamp);
	/* The stream ends with notices, which other programs would take for data. */
	bool marks_end;
};

/* iperf 2's header.  Its last datagram has a negative number, and is the tool's. */
struct sgen_iperf2_wire {
	__be32 id;
	__be32 seconds;
	__be32 microseconds;
	__be32 id_high; /* only with SGEN_IPERF2_WIDE_ID */
	__be32 flags;
};

#define SGEN_IPERF2_WIDE_ID 0x08000000

extern const struct sgen_header sgen_header_table[];

/* A notice is a datagram of sockgen's own, which is never counted as data. */
struct sgen_notice {
	enum {
		SGEN_NOTICE_HELLO = 1,
		SGEN_NOTICE_END,
	} kind; /* the tool has further kinds, which a sink passes over */
	u32 to_follow; /* copies that are still to be sent */
	u64 datagrams; /* how many the stream sent */
	u64 sent_us; /* no datagram of the stream has a later stamp */
};

void sgen_stamp_set_time(struct sgen_stamp *stamp, u64 wall_ns);

static inline u64 sgen_stamp_us(const struct sgen_stamp *stamp)
{
	return (u64)stamp->seconds * USEC_PER_SEC + stamp->microseconds;
}

/* A decoy is a datagram whose pktgen magic was replaced after its checksum had been made. */
void sgen_decoy_mark(u8 *head);
bool sgen_is_decoy(const u8 *head, size_t len);

void sgen_notice_write(u8 wire[SGEN_NOTICE_SIZE], const struct sgen_notice *notice);
bool sgen_notice_read(const u8 *head, size_t len, struct sgen_notice *notice);

#endif
