/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every protocol, declared once.  The includer defines SGEN_PROTOCOL(ID, name, ...); the
 * further arguments initialise a struct sgen_protocol.  The module serves a protocol
 * through sgen_NAME in proto/NAME.c.  The user engine needs only the row.
 */

/* clang-format off */
SGEN_PROTOCOL(TCP, tcp, .type = SOCK_STREAM, .number = IPPROTO_TCP,
	      .byte_stream = true, .reliable = true, .connects = true, .tcp_api = true,
	      .header_len = 20)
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
/* clang-format on */

#undef SGEN_PROTOCOL
