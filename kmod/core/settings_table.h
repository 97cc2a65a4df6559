/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every setting, declared once.  The includer defines SGEN_SETTING(name, ...); the
 * further arguments initialise a struct sgen_setting.
 */

/* clang-format off */
SGEN_SETTING(protocol, .words = protocols, .initial = "tcp",
	     .help = "transport protocol: tcp, udp, dccp, mptcp or sctp")
SGEN_SETTING(role, .words = roles, .initial = "send",
	     .help = "what the flow does: send, sink, request or reply")
SGEN_SETTING(connect, .type = SGEN_ADDRESS, .initial = "none",
	     .local = true, .help = "ADDR:PORT to connect to")
SGEN_SETTING(listen, .type = SGEN_ADDRESS, .initial = "none",
	     .local = true, .help = "[ADDR]:PORT to listen on")
SGEN_SETTING(bind, .type = SGEN_ADDRESS, .initial = "none", .at_creation = true,
	     .local = true, .help = "local ADDR[:PORT] to bind to")
SGEN_SETTING(device, .type = SGEN_NAME, .initial = "none", .at_creation = true,
	     .option = { SOL_SOCKET, SO_BINDTODEVICE },
	     .local = true, .help = "interface or VRF to bind to")
SGEN_SETTING(size, SGEN_QUANTITY(SIZE, 1, SGEN_SIZE_MAX),
	     .words = automatic, .initial = "auto",
	     .help = "bytes per send, datagram or request; also 16-1472, 18:7,548:4 or imix")
SGEN_SETTING(reply_size, SGEN_QUANTITY(SIZE, 1, SGEN_SIZE_MAX),
	     .words = automatic, .initial = "auto",
	     .help = "bytes per reply; auto is the request size")
SGEN_SETTING(reply_timeout, SGEN_QUANTITY(TIME, NSEC_PER_USEC, SGEN_TIME_MAX),
	     .initial = "250ms",
	     .help = "time until a datagram request counts as lost")
SGEN_SETTING(depth, SGEN_QUANTITY(COUNT, 1, SGEN_DEPTH_MAX), .initial = "1",
	     .help = "requests that each stream keeps outstanding")
SGEN_SETTING(busy_poll, .words = sgen_flag_words, .initial = "0",
	     .help = "busy-poll for data instead of sleeping")
SGEN_SETTING(duration, SGEN_QUANTITY(TIME, NSEC_PER_USEC, SGEN_TIME_MAX),
	     .words = durations, .initial = "auto",
	     .help = "how long to run; forever means no limit")
SGEN_SETTING(bytes, SGEN_QUANTITY(SIZE, 1, SGEN_LIMIT_MAX),
	     .words = limits, .initial = "none",
	     .help = "stop after this many bytes, over all streams")
SGEN_SETTING(count, SGEN_QUANTITY(COUNT, 1, SGEN_LIMIT_MAX),
	     .words = limits, .initial = "none",
	     .help = "stop after this many datagrams or TCP send calls")
SGEN_SETTING(rate, SGEN_QUANTITY(RATE, 0, SGEN_RATE_MAX),
	     .words = rates, .initial = "0",
	     .help = "total target rate in payload bit/s or pps; 0 is unpaced")
SGEN_SETTING(idle_timeout, SGEN_QUANTITY(TIME, 10 * NSEC_PER_MSEC, SGEN_TIME_MAX),
	     .words = timeouts, .initial = "10s",
	     .help = "give up after this long without progress, or never")
SGEN_SETTING(streams, SGEN_QUANTITY(COUNT, 1, SGEN_STREAMS_MAX), .initial = "1",
	     .help = "parallel connections to open, or peers to wait for")
SGEN_SETTING(reconnect, SGEN_QUANTITY(COUNT, 1, SGEN_LIMIT_MAX),
	     .words = reconnections, .initial = "never", .only = BIT(SGEN_TCP),
	     .help = "round trips on each connection before a new one is made")
SGEN_SETTING(accept_from, .type = SGEN_ADDRESS, .initial = "none",
	     .local = true, .help = "the only ADDR that a replier with reconnect answers")
SGEN_SETTING(persist, .words = sgen_flag_words, .initial = "0",
	     .local = true, .help = "keep listening until stopped")
SGEN_SETTING(hello, .words = hellos, .initial = "auto", .only = BIT(SGEN_UDP),
	     .local = true, .help = "UDP sink announces itself: auto, on or off")
SGEN_SETTING(cpus, .type = SGEN_CPULIST, .initial = "auto",
	     .local = true, .help = "CPUs to pin the worker threads to, such as 0-3,8")
SGEN_SETTING(datapath, .words = datapaths, .initial = "socket", .only = BIT(SGEN_UDP),
	     .help = "UDP transmit or receive layer: socket, ip or driver")
SGEN_SETTING(batch, SGEN_QUANTITY(COUNT, 1, SGEN_DOORBELL_BATCH_MAX),
	     .initial = "32", .only = BIT(SGEN_UDP),
	     .help = "packets per doorbell (xmit_more) on the driver datapath")
SGEN_SETTING(zerocopy, .words = zerocopy_modes, .initial = "auto",
	     .help = "zero-copy data transfer: auto, require or off")
SGEN_SETTING(copybreak, SGEN_QUANTITY(SIZE, 0, SZ_64K), .initial = "256",
	     .help = "largest datagram that is copied instead of zero-copy")
SGEN_SETTING(frags, SGEN_QUANTITY(COUNT, 1, SGEN_FRAGS_MAX),
	     .words = automatic, .initial = "auto", .only = BIT(SGEN_TCP) | BIT(SGEN_UDP),
	     .help = "page fragments of odd lengths that each send is cut into")
SGEN_SETTING(checksum, .words = checksums, .initial = "normal", .only = BIT(SGEN_UDP),
	     .help = "UDP checksums: normal, zero (all compute to 0) or bad (add wrong ones)")
SGEN_SETTING(gso, SGEN_QUANTITY(COUNT, 1, SGEN_SEGMENTS_MAX),
	     .words = segmentations, .initial = "off", .only = BIT(SGEN_UDP),
	     .help = "UDP GSO segments per send call: off, auto or a number")
SGEN_SETTING(gro, .words = sgen_switch_words, .initial = "off", .only = BIT(SGEN_UDP),
	     .option = { IPPROTO_UDP, UDP_GRO },
	     .help = "receive coalesced datagrams with UDP GRO")
SGEN_SETTING(header, .words = headers, .initial = "pktgen",
	     .help = "datagram header: pktgen, iperf3, iperf3-64, iperf2, lmbench or none")
SGEN_SETTING(first_sequence, SGEN_QUANTITY(NUMBER, 0, SGEN_LIMIT_MAX), .initial = "1",
	     .help = "sequence number of the first datagram")
SGEN_SETTING(payload, .words = payloads, .initial = "pattern",
	     .help = "data to send: pattern, zero, random or unique")
SGEN_SETTING(file, .type = SGEN_PATH, .initial = "none", .only = SGEN_BYTE_STREAMS,
	     .local = true, .help = "send this file on a byte stream instead of generated data")
SGEN_SETTING(verify, .words = sgen_flag_words, .initial = "0",
	     .help = "check every received byte for corruption")
SGEN_SETTING(sndbuf, SGEN_QUANTITY(SIZE, 1, SZ_512M),
	     .words = automatic, .initial = "auto",
	     .option = { SOL_SOCKET, SO_SNDBUF },
	     .help = "socket send buffer size, SO_SNDBUF")
SGEN_SETTING(rcvbuf, SGEN_QUANTITY(SIZE, 1, SZ_512M),
	     .words = automatic, .initial = "auto",
	     .option = { SOL_SOCKET, SO_RCVBUF },
	     .help = "socket receive buffer size, SO_RCVBUF")
SGEN_SETTING(nodelay, .words = sgen_flag_words, .initial = "0", .only = SGEN_BYTE_STREAMS,
	     .option = { IPPROTO_TCP, TCP_NODELAY }, .sctp_option = SGEN_SCTP_NODELAY,
	     .help = "disable Nagle's algorithm, TCP_NODELAY")
SGEN_SETTING(cork, .words = sgen_flag_words, .initial = "0", .only = SGEN_ANY_TCP,
	     .option = { IPPROTO_TCP, TCP_CORK },
	     .help = "send only full segments, TCP_CORK")
SGEN_SETTING(mss, SGEN_QUANTITY(SIZE, 88, 32767),
	     .words = automatic, .initial = "auto", .only = SGEN_BYTE_STREAMS,
	     .option = { IPPROTO_TCP, TCP_MAXSEG }, .sctp_option = SGEN_SCTP_MAXSEG,
	     .at_creation = true,
	     .help = "TCP maximum segment size, or SCTP's largest DATA chunk")
SGEN_SETTING(congestion, .type = SGEN_NAME, .initial = "auto", .only = SGEN_ANY_TCP,
	     .option = { IPPROTO_TCP, TCP_CONGESTION },
	     .help = "TCP congestion control algorithm")
SGEN_SETTING(tos, SGEN_QUANTITY(NUMBER, 0, U8_MAX),
	     .words = automatic, .initial = "auto",
	     .option = { IPPROTO_IP, IP_TOS }, .ipv6_option = IPV6_TCLASS,
	     .help = "IPv4 TOS or IPv6 traffic class")
SGEN_SETTING(ttl, SGEN_QUANTITY(NUMBER, 1, U8_MAX),
	     .words = automatic, .initial = "auto",
	     .option = { IPPROTO_IP, IP_TTL }, .ipv6_option = IPV6_UNICAST_HOPS,
	     .help = "IPv4 TTL or IPv6 hop limit")
SGEN_SETTING(mark, SGEN_QUANTITY(NUMBER, 0, U32_MAX), .initial = "0",
	     .option = { SOL_SOCKET, SO_MARK },
	     .local = true, .help = "firewall mark, SO_MARK")
SGEN_SETTING(dccp_ccid, SGEN_QUANTITY(NUMBER, 2, 3),
	     .words = automatic, .initial = "auto", .only = BIT(SGEN_DCCP),
	     .option = { SOL_DCCP, SGEN_DCCP_SOCKOPT_CCID, SGEN_AS_BYTE },
	     .at_creation = true,
	     .help = "DCCP congestion control: 2 or 3")
SGEN_SETTING(dccp_service, SGEN_QUANTITY(NUMBER, 0, U32_MAX - 1),
	     .initial = "0", .only = BIT(SGEN_DCCP),
	     .option = { SOL_DCCP, SGEN_DCCP_SOCKOPT_SERVICE, SGEN_AS_BE32 },
	     .at_creation = true,
	     .help = "DCCP service code")
/* clang-format on */

#undef SGEN_SETTING
