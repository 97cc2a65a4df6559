// SPDX-License-Identifier: GPL-2.0
#include "conduit.h"
#include "socket.h"
#include "tool.h"

static struct conduit *conduit_of(const struct sgen_machine *machine)
{
	return container_of(machine->ops, struct conduit, ops);
}

static int descriptor_of(const struct sgen_machine *machine)
{
	return container_of(machine->socket, struct fd_socket, socket)->fd;
}

static int conduit_send(struct sgen_machine *machine, struct sgen_send *request)
{
	struct conduit *conduit = conduit_of(machine);
	int len = request->len;

	if (conduit->start == conduit->end) {
		if (conduit->produce)
			len = conduit->produce(conduit, conduit->buffer, len);
		if (len <= 0)
			return len == -EAGAIN ? -EINPROGRESS : len ?: -ENOMSG;
		conduit->start = 0;
		conduit->end = len;
	}
	request->len = min(request->len, conduit->end - conduit->start);
	request->copied = SGEN_COPY_ENGINE;
	len = or_errno(send(descriptor_of(machine), conduit->buffer + conduit->start, request->len,
			    MSG_DONTWAIT | MSG_NOSIGNAL));
	conduit->start += max(len, 0);
	return len;
}

static int conduit_receive(struct sgen_machine *machine, u32 room)
{
	bool datagrams = machine->roster->plan.datagrams;
	struct conduit *conduit = conduit_of(machine);
	struct sgen_address source = machine->peer;
	union sgen_sockaddr from = {};
	socklen_t from_len = sizeof(from);
	int len, err = 0;

	len = or_errno(recvfrom(descriptor_of(machine), conduit->buffer,
				datagrams ? conduit->room : min(room, conduit->room), MSG_DONTWAIT,
				&from.any, &from_len));
	if (len < 0 || (!len && machine->roster->settings.protocol != SGEN_UDP))
		return len;
	if (conduit->consume)
		err = conduit->consume(conduit, conduit->buffer, len);
	if (err || !datagrams)
		return err ?: len;
	if (from_len)
		sgen_address_from_sockaddr(&source, &from);
	sgen_sink_datagram(machine, &(struct sgen_datagram){ &source, conduit->buffer, len });
	return 1;
}

const struct sgen_io_ops *conduit_over(struct conduit *conduit, const struct sgen_io_ops *ops)
{
	if (!conduit)
		return ops;
	conduit->ops = *ops;
	conduit->ops.send = conduit_send;
	conduit->ops.receive = conduit_receive;
	return &conduit->ops;
}
