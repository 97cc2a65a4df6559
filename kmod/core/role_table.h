/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every role, declared once.  The includer defines SGEN_ROLE(ID, name, ...); the further
 * arguments initialise a struct sgen_role_traits.  A role's streams run
 * sgen_NAME_workload, which has a file in workload/.
 */

/* clang-format off */
SGEN_ROLE(SEND, send, .peer = SGEN_SINK,
	  .initiates = true, .sends = true)
SGEN_ROLE(SINK, sink, .peer = SGEN_SEND,
	  .receives = true)
SGEN_ROLE(REQUEST, request, .peer = SGEN_REPLY,
	  .initiates = true, .sends = true, .receives = true, .measures_latency = true)
SGEN_ROLE(REPLY, reply, .peer = SGEN_REQUEST,
	  .sends = true, .receives = true, .replies = true)
/* clang-format on */

#undef SGEN_ROLE
