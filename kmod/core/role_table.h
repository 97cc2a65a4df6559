/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every role, declared once.  The includer defines SGEN_ROLE(ID, name, ...); the further
 * arguments initialise a struct sgen_role_traits.
 */

/* clang-format off */
SGEN_ROLE(SEND, send, .workload = &sgen_sender_workload, .peer = SGEN_SINK,
	  .initiates = true, .sends = true)
SGEN_ROLE(SINK, sink, .workload = &sgen_sink_workload, .peer = SGEN_SEND,
	  .receives = true)
SGEN_ROLE(REQUEST, request, .workload = &sgen_requester_workload, .peer = SGEN_REPLY,
	  .reconnecting = &sgen_connector_workload,
	  .initiates = true, .sends = true, .receives = true, .measures_latency = true)
SGEN_ROLE(REPLY, reply, .workload = &sgen_replier_workload, .peer = SGEN_REQUEST,
	  .reconnecting = &sgen_acceptor_workload,
	  .sends = true, .receives = true, .replies = true)
/* clang-format on */

#undef SGEN_ROLE
