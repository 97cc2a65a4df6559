/* SPDX-License-Identifier: GPL-2.0 */
/* The module's operations for each protocol and each UDP datapath, one file each in proto/ */
#ifndef SGEN_TRANSPORT_H
#define SGEN_TRANSPORT_H

#include "core/fsm.h"
#include "endpoint.h"

struct sgen_stream;

struct sgen_transport {
	struct sgen_io_ops io;
	/* Why it copies what it sends on every route, if it does */
	enum sgen_copy copies;
	/* It cannot look at received data where that lies. */
	bool copies_to_verify;
	/* The rest are optional.  The socket is connected, and about to join its flow. */
	void (*begin)(struct sgen_stream *stream, struct sgen_path *path);
	/* Refuse a socket at the start, if it will not do. */
	int (*check)(struct sock *sk, const struct sgen_run_state *run_state,
		     struct sgen_error *error);
	/* The stream has a worker, and is about to run. */
	int (*open)(struct sgen_stream *stream, struct sgen_error *error);
	/* It has ended, or has failed to open; its worker and socket are still there. */
	void (*close)(struct sgen_stream *stream);
	/*
	 * Take the listener's next peer.  Returns -EAGAIN if there is none, and
	 * -ECONNABORTED to pass one over.  NULL stands for plain accept().
	 */
	int (*accept)(struct sgen_endpoint *endpoint, struct sgen_endpoint *listener,
		      const struct sgen_settings *settings);
};

extern const struct sgen_transport sgen_tcp, sgen_udp, sgen_dccp, sgen_mptcp, sgen_sctp;
extern const struct sgen_transport sgen_udp_ip_sender, sgen_udp_ip_sink;
extern const struct sgen_transport sgen_udp_driver_sender, sgen_udp_driver_sink;

/* NULL if the module was built without it */
const struct sgen_transport *sgen_transport_get(enum sgen_protocol_id id);
/* Likewise, on the datapath and in the role that @settings have */
const struct sgen_transport *sgen_transport_for(const struct sgen_settings *settings);
/* Why a flow with these settings copies what it receives, if it does */
enum sgen_copy sgen_receive_copy_reason(const struct sgen_settings *settings);
/* The socket's enum sgen_protocol_id, or a negative errno */
int sgen_socket_protocol(const struct socket *sock);

#endif
