/* SPDX-License-Identifier: GPL-2.0 */
/* What each protocol and each role is like.  Code asks for a trait, not for a name. */
#ifndef SGEN_CORE_TRAITS_H
#define SGEN_CORE_TRAITS_H

#include "base.h"

struct sgen_workload;

enum sgen_protocol_id {
#define SGEN_PROTOCOL(id, ...) SGEN_##id,
#include "protocol_table.h"
	SGEN_PROTOCOLS
};

struct sgen_protocol {
	const char *name;
	const char *acronym;
	const char *modules; /* what to modprobe if the kernel lacks it, or NULL */
	/* The arguments of socket() */
	int type;
	int number;
	u8 header_len; /* of a data packet without options */
	u8 overhead; /* the most that headers and options add to a datagram or a message */
	bool byte_stream; /* A receiver counts its bytes.  Otherwise it carries datagrams. */
	bool messages; /* Each send on the byte stream is a message, taken whole or not at all. */
	bool multipath; /* Its packets are those of TCP subflows, which may take several paths. */
	bool reliable; /* All data arrives, in order, or the connection fails. */
	bool connects; /* It has a handshake, accept() and acknowledgments. */
	bool fragments; /* A datagram may exceed the path MTU. */
	bool tcp_api; /* It has TCP's socket options and statistics, and sends pages uncopied. */
	bool truncates; /* MSG_TRUNC discards from its byte stream. */
	bool unlimited_memory; /* No sysctl such as tcp_mem bounds the sum of its queues. */
};

enum sgen_role {
#define SGEN_ROLE(id, ...) SGEN_##id,
#include "role_table.h"
	SGEN_ROLES
};

struct sgen_role_traits {
	const char *name;
	const struct sgen_workload *workload;
	const struct sgen_workload *reconnecting; /* the one for `reconnect`, or NULL */
	enum sgen_role peer; /* the role of the other end */
	bool initiates; /* It sets the pace and ends the flow.  Otherwise it is a responder. */
	/* Payload, not notices or acknowledgments */
	bool sends;
	bool receives;
	bool replies; /* What it sends has reply_size, and counts as reply_bytes. */
	bool measures_latency;
};

extern const struct sgen_protocol sgen_protocol_table[SGEN_PROTOCOLS];
extern const struct sgen_role_traits sgen_role_table[SGEN_ROLES];

static inline const char *sgen_protocol_name(enum sgen_protocol_id protocol)
{
	return sgen_protocol_table[protocol].name;
}

/* What the IP header of its packets says */
static inline int sgen_protocol_on_wire(const struct sgen_protocol *protocol)
{
	return protocol->multipath ? IPPROTO_TCP : protocol->number;
}

#endif
