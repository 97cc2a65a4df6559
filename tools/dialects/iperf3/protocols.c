// SPDX-License-Identifier: GPL-2.0
/* What iperf3's tests over MPTCP and SCTP need beyond those over TCP */
#include "iperf3.h"

enum sgen_protocol_id iperf3_protocol(const struct iperf3_params *params)
{
	if (params->udp)
		return SGEN_UDP;
	if (params->sctp)
		return SGEN_SCTP;
	return params->mptcp ? SGEN_MPTCP : SGEN_TCP;
}

u64 iperf3_usual_length(const struct iperf3_params *params)
{
	if (params->udp)
		return IPERF3_UDP_BLOCK;
	return params->sctp ? IPERF3_SCTP_BLOCK : IPERF3_TCP_BLOCK;
}

int iperf3_place_sctp(const struct iperf3_test *test, struct sgen_address *first,
		      struct socket_extras *extras, struct sgen_error *error)
{
	const struct iperf3_options *options = test->options;
	struct addresses found;
	u32 i;

	if (!test->params.sctp)
		return 0;
	extras->sctp_streams = options->sctp_streams;
	for (i = 0; i < options->xbind_count; i++) {
		if (resolve(options->xbind[i], test->local->family, -1, 0, &found, error))
			return error->code;
		found.list[0].port = first->port;
		*(i ? &extras->addresses[extras->address_count++] : first) = found.list[0];
	}
	return 0;
}

int iperf3_open_gate(const struct iperf3_test *test, const struct sgen_address *control,
		     const struct sgen_address *reached, struct server *gate,
		     struct sgen_error *error)
{
	struct sgen_settings settings = test->local->settings;
	struct socket_extras extras = {};
	int err;

	settings.protocol = iperf3_protocol(&test->params);
	if (settings.protocol == SGEN_TCP)
		return 0;
	/* A further subflow may come to any address that the host announces. */
	settings.listen = settings.protocol == SGEN_MPTCP ? *control : *reached;
	/* The two cannot listen on one port, and the control listener has to rest meanwhile. */
	if (settings.protocol == SGEN_MPTCP)
		shutdown(gate->listener, SHUT_RD);
	/* SCTP offers its window in the handshake. */
	if (settings.protocol == SGEN_SCTP)
		settings.rcvbuf = test->flows->settings.rcvbuf;
	if (iperf3_place_sctp(test, &settings.listen, &extras, error) ||
	    server_listen(gate, &settings, error))
		return error->code;
	err = socket_add_addresses(gate->listener, &extras);
	return err ? sgen_fail_errno(error, err, "-X: cannot bind to every address") : 0;
}

void iperf3_close_gate(const struct server *server, struct server *gate)
{
	if (gate->listener != server->listener)
		close(gate->listener);
	*gate = *server;
	listen(server->listener, SGEN_STREAMS_MAX);
}
