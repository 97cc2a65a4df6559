// SPDX-License-Identifier: GPL-2.0
#include "lib/os.h"
#include "payload_source.h"
#include "socket.h"

static struct payload_source *payload_source_of(const struct sgen_fsm *fsm)
{
	return container_of(fsm->ops, struct payload_source, ops);
}

static int descriptor_of(const struct sgen_fsm *fsm)
{
	return container_of(fsm->socket, struct fd_socket, socket)->fd;
}

static int payload_source_send(struct sgen_fsm *fsm, struct sgen_send *request)
{
	struct payload_source *payload_source = payload_source_of(fsm);
	int len = request->len;

	if (payload_source->start == payload_source->end) {
		if (payload_source->produce)
			len = payload_source->produce(payload_source, payload_source->buffer, len);
		if (len <= 0)
			return len == -EAGAIN ? -EINPROGRESS : len ?: -ENOMSG;
		payload_source->start = 0;
		payload_source->end = len;
	}
	request->len = min(request->len, payload_source->end - payload_source->start);
	request->copied = SGEN_COPY_ENGINE;
	len = or_errno(send(descriptor_of(fsm), payload_source->buffer + payload_source->start,
			    request->len, MSG_DONTWAIT | MSG_NOSIGNAL));
	payload_source->start += max(len, 0);
	return len;
}

static int payload_source_receive(struct sgen_fsm *fsm, u32 room)
{
	bool datagrams = fsm->run_state->plan.datagrams;
	struct payload_source *payload_source = payload_source_of(fsm);
	struct sgen_address source = fsm->peer;
	union sgen_sockaddr from = {};
	socklen_t from_len = sizeof(from);
	int len, err = 0;

	len = or_errno(recvfrom(descriptor_of(fsm), payload_source->buffer,
				datagrams ? payload_source->room : min(room, payload_source->room),
				MSG_DONTWAIT, &from.any, &from_len));
	if (len < 0 || (!len && fsm->run_state->plan.connects))
		return len;
	if (payload_source->consume)
		err = payload_source->consume(payload_source, payload_source->buffer, len);
	if (err || !datagrams)
		return err ?: len;
	if (from_len)
		sgen_address_from_sockaddr(&source, &from);
	sgen_sink_datagram(fsm, &(struct sgen_datagram){ &source, payload_source->buffer, len });
	return 1;
}

const struct sgen_io_ops *payload_source_over(struct payload_source *payload_source,
					      const struct sgen_io_ops *ops)
{
	if (!payload_source)
		return ops;
	payload_source->ops = *ops;
	payload_source->ops.send = payload_source_send;
	payload_source->ops.receive = payload_source_receive;
	return &payload_source->ops;
}
