/* SPDX-License-Identifier: GPL-2.0 */
/* Settings taken together: whether they agree, and what they come to on a path */
#ifndef SGEN_CORE_PLAN_H
#define SGEN_CORE_PLAN_H

#include "header.h"
#include "settings.h"
#include "stats.h"

#define SGEN_DEFAULT_DURATION_NS (10ULL * NSEC_PER_SEC)
/* A listener that counts in softirq walks its sources with bottom halves off. */
#define SGEN_SOFTIRQ_SOURCES_MAX 1024
/* Pipelined requests or replies share a call on a byte stream, up to this much. */
#define SGEN_SHARED_CALL_BYTES SZ_64K
#define SGEN_UDP_IPV4_MAX 65507
#define SGEN_UDP_IPV6_MAX 65527

/* What an engine finds out about a sender's first socket */
struct sgen_path {
	u32 mtu; /* 0 if it is not known */
	u32 max_payload; /* the socket's own limit, if its protocol does not fragment */
	u32 max_segments; /* in one GSO send */
	u32 max_messages; /* that the engine can send in one call without GSO */
	u64 file_size;
	bool ipv6;
};

struct sgen_plan {
	/* The data path reads its traits here, not in the tables. */
	struct sgen_role_traits role;
	bool datagrams;
	bool connects;

	const struct sgen_header *header;
	bool gso;
	bool unique; /* the payload */
	bool crafted; /* see craft.h */
	bool paces_messages; /* Each is charged as @size, whatever its own. */
	u32 least_size; /* of a datagram */
	u32 trailer; /* bytes at the end of each datagram that cancel its checksum */
	u32 frags; /* 0 if that is left to the stack */
	u32 size; /* of what this end sends; the largest, if there are several */
	const struct sgen_sizes *sizes; /* NULL unless there are; it may point into the settings */
	u32 segments; /* datagrams in one send call */
	u32 read_size; /* the most that one receive call takes of a byte stream */
	u32 shared_size; /* the most that pipelined messages send in one call; 0 for one each */
	u32 request_size;
	u32 reply_size;
	u64 socket_options; /* for each new connection; see sgen_socket_options() */
	u64 rate; /* bit/s; 0 is unpaced */
	u64 duration_ns;
	u64 bytes; /* a sender's count is folded into this, unless it has several sizes */
	u64 count; /* if it has; else SGEN_NEVER */
	enum sgen_end bytes_end; /* the limit that @bytes stands for */
};

/* The smallest datagram that holds the header, and its stream's key if the payload has one */
u32 sgen_keyed_datagram(const struct sgen_settings *settings);
/* Can a sink with these settings tell the size of each datagram from its number? */
bool sgen_counts_by_size(const struct sgen_settings *settings);
/* Refuse what cannot work on any path.  @adopted: the sockets exist already. */
int sgen_settings_check(const struct sgen_settings *settings, bool adopted,
			struct sgen_error *error);
int sgen_plan_make(struct sgen_plan *plan, const struct sgen_settings *settings,
		   const struct sgen_path *path, struct sgen_error *error);
/* The part of the limits, in bytes, that falls to stream @index of @streams */
u64 sgen_plan_share(const struct sgen_plan *plan, u32 index, u32 streams);
/* Where in a file that part begins */
u64 sgen_plan_offset(const struct sgen_plan *plan, u32 index, u32 streams);

#endif
