/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between TCP, UDP and DCCP in the module; one file each */
#ifndef SGEN_PROTOCOL_H
#define SGEN_PROTOCOL_H

#include "core/machine.h"
#include "endpoint.h"

struct sgen_stream;

struct sgen_protocol {
	struct sgen_io_ops io;
	/* Why it copies what it sends on every route, if it does */
	enum sgen_copy copies;
	/* The socket is connected, and about to join its flow. */
	void (*begin)(struct sgen_stream *stream, struct sgen_path *path);
	/*
	 * Take the listener's next peer.  Returns -EAGAIN if there is none, and
	 * -ECONNABORTED to pass one over.  NULL stands for plain accept().
	 */
	int (*accept)(struct sgen_endpoint *endpoint, struct sgen_endpoint *listener,
		      const struct sgen_settings *settings);
};

extern const struct sgen_protocol sgen_tcp, sgen_udp, sgen_dccp;

/* NULL if the module was built without it */
const struct sgen_protocol *sgen_protocol_get(enum sgen_protocol_id id);
/* The socket's enum sgen_protocol_id, or a negative errno */
int sgen_protocol_of(const struct socket *sock);

#endif
