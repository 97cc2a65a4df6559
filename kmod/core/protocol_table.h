/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every protocol, declared once.  The includer defines SGEN_PROTOCOL(ID, name, ...); the
 * further arguments initialise a struct sgen_protocol.  The module serves a protocol
 * through sgen_NAME in proto/NAME.c.  The user engine needs only the row, unless
 * it has to ask the socket in a way of its own.
 */

/* clang-format off */
SGEN_PROTOCOL(TCP, tcp, .type = SOCK_STREAM, .number = IPPROTO_TCP,
	      .byte_stream = true, .reliable = true, .connects = true, .tcp_api = true,
	      .truncates = true, .header_len = 20)
SGEN_PROTOCOL(UDP, udp, .type = SOCK_DGRAM, .number = IPPROTO_UDP,
	      .fragments = true,
	      .header_len = 8, .overhead = 8)
/*
 * The overhead is a DataAck's 24 bytes, and 32 of options.  The maximum packet size
 * that a client reports leaves the Ack Vector out, and at that size CCID 2 stalls.
 */
SGEN_PROTOCOL(DCCP, dccp, .type = SOCK_DCCP, .number = IPPROTO_DCCP,
	      .connects = true, .unlimited_memory = true,
	      .header_len = 16, .overhead = 56,
	      .modules = "dccp_ipv4 dccp_ipv6")
SGEN_PROTOCOL(MPTCP, mptcp, .type = SOCK_STREAM, .number = IPPROTO_MPTCP,
	      .byte_stream = true, .reliable = true, .connects = true, .multipath = true,
	      .truncates = true)
/* The overhead is the header of a DATA chunk. */
SGEN_PROTOCOL(SCTP, sctp, .type = SOCK_STREAM, .number = IPPROTO_SCTP,
	      .byte_stream = true, .reliable = true, .connects = true, .messages = true,
	      .header_len = 12, .overhead = 16,
	      .modules = "sctp")
/* clang-format on */

#undef SGEN_PROTOCOL
