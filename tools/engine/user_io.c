// SPDX-License-Identifier: GPL-2.0
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "core/craft.h"
#include "core/payload.h"
#include "host/host.h"
#include "payload_source.h"
#include "user_io.h"

/* Every kernel with UDP GSO takes this many; newer ones take more. */
#define GSO_SEGMENTS_MAX 64

static void prepare_output(struct user_buffers *buffers, const struct sgen_run_state *run_state,
			   bool best)
{
	const struct sgen_plan *plan = &run_state->plan;
	/* A send on a byte stream may begin anywhere in the image. */
	ssize_t size = SGEN_IMAGE_SIZE +
		       (plan->datagrams ? 0 : max_t(u32, plan->size, SGEN_SHARED_CALL_BYTES));

	buffers->out = allocate(size);
	if (plan->datagrams) {
		sgen_payload_fill_slots(run_state->settings.payload, buffers->out, plan->size);
		return;
	}
	sgen_payload_fill(run_state->settings.payload, buffers->out, size);
	buffers->pages = best && !plan->unique ? memfd_create("sockgen", MFD_CLOEXEC) : -1;
	if (buffers->pages >= 0 && write(buffers->pages, buffers->out, size) != size) {
		close(buffers->pages);
		buffers->pages = -1;
	}
}

void user_buffers_init(struct user_buffers *buffers, const struct sgen_run_state *run_state,
		       bool best)
{
	const struct sgen_role_traits *role = &run_state->plan.role;

	buffers->pages = -1;
	buffers->messages = best && !role->sends ? USER_MESSAGES : 1;
	if (role->sends)
		prepare_output(buffers, run_state, best);
	if (role->receives)
		buffers->in = allocate(run_state->plan.datagrams ?
					       (u32)buffers->messages * SGEN_IMAGE_SIZE :
					       run_state->plan.read_size);
}

void user_buffers_free(struct user_buffers *buffers)
{
	if (buffers->pages >= 0)
		close(buffers->pages);
	free(buffers->out);
	free(buffers->in);
}

int put(struct sgen_fsm *fsm, const u8 *data, size_t len)
{
	return or_errno(send(fd_of(fsm), data, len, MSG_DONTWAIT | MSG_NOSIGNAL));
}

int queued_bytes(struct sgen_fsm *fsm)
{
	int bytes = 0;

	ioctl(fd_of(fsm), SIOCOUTQ, &bytes);
	return bytes;
}

int discard_input(struct sgen_fsm *fsm)
{
	int calls = SGEN_BATCH_CALLS, got;
	const struct sgen_protocol *protocol = sgen_protocol_of(&fsm->run_state->settings);
	size_t len = protocol->truncates ? SGEN_SIZE_MAX : 0;
	u8 waste[SZ_64K], *to = NULL;

	if (fsm->run_state->plan.role.receives)
		return -socket_option(fd_of(fsm), SOL_SOCKET, SO_ERROR);
	if (protocol->byte_stream && !protocol->truncates) {
		to = waste;
		len = sizeof(waste);
	}
	do {
		got = or_errno(recv(fd_of(fsm), to, len, MSG_DONTWAIT | MSG_TRUNC));
	} while (got > 0 && --calls);
	if (got < 0)
		return got == -EAGAIN ? 0 : got;
	return got ? 0 : -socket_option(fd_of(fsm), SOL_SOCKET, SO_ERROR);
}

void describe_socket(struct sgen_fsm *fsm, struct sgen_stats *stats)
{
	struct sgen_address local;
	int fd = fd_of(fsm);

	if (!socket_local(fd, &local) && local.port)
		sgen_stats_set(stats, SGEN_STAT_LOCAL_PORT, local.port);
	sgen_stats_set(stats, SGEN_STAT_SNDBUF, socket_option(fd, SOL_SOCKET, SO_SNDBUF));
	sgen_stats_set(stats, SGEN_STAT_RCVBUF, socket_option(fd, SOL_SOCKET, SO_RCVBUF));
}

static struct sgen_path find_path(struct user_stream *stream, enum sgen_protocol_id protocol)
{
	struct sgen_path path = {
		.max_payload = U32_MAX,
		.max_segments = GSO_SEGMENTS_MAX,
		.max_messages = stream->mode->best ? USER_MESSAGES : 1,
		.file_size = stream->mode->file_size,
	};
	int fd = stream->socket.fd;

	path.ipv6 = stream->fsm.peer.family == SGEN_FAMILY_IPV6;
	path.mtu = max(path.ipv6 ? socket_option(fd, IPPROTO_IPV6, IPV6_MTU) :
				   socket_option(fd, IPPROTO_IP, IP_MTU),
		       0);
	if (protocol == SGEN_DCCP)
		path.max_payload = max(socket_option(fd, SOL_DCCP, SGEN_DCCP_SOCKOPT_GET_CUR_MPS),
				       0);
	if (sgen_protocol_table[protocol].messages)
		path.max_payload = socket_option(fd, SOL_SOCKET, SO_SNDBUF);
	return path;
}

/* The offloads are looked at once; the module looks before every send. */
static enum sgen_copy send_copy(const struct user_stream *stream,
				const struct sgen_settings *settings)
{
	char device[IFNAMSIZ] = "";
	struct sgen_settings route = *settings;
	socklen_t len = sizeof(route.device);

	if (!stream->mode->best)
		return SGEN_COPY_ENGINE;
	if (!sgen_protocol_of(settings)->tcp_api)
		return SGEN_COPY_PROTOCOL;
	if (settings->zerocopy == SGEN_ZEROCOPY_OFF)
		return SGEN_COPY_SETTING;
	getsockopt(stream->socket.fd, SOL_SOCKET, SO_BINDTODEVICE, route.device, &len);
	socket_local(stream->socket.fd, &route.bind);
	if (probe_route(&route, &stream->fsm.peer, device) && !probe_takes_pages(device))
		return SGEN_COPY_DEVICE;
	return SGEN_COPY_NONE;
}

bool user_reads_payload(const struct sgen_settings *settings)
{
	const struct sgen_protocol *protocol = sgen_protocol_of(settings);

	return settings->verify || settings->gro || (protocol->byte_stream && !protocol->truncates);
}

static enum sgen_copy receive_copy(const struct user_mode *mode,
				   const struct sgen_settings *settings)
{
	if (!mode->best || user_reads_payload(settings))
		return SGEN_COPY_ENGINE;
	return settings->zerocopy == SGEN_ZEROCOPY_OFF ? SGEN_COPY_SETTING : SGEN_COPY_NONE;
}

/* Those that are not here carry datagrams. */
static const struct user_protocol *const protocols[SGEN_PROTOCOLS] = {
	[SGEN_TCP] = &user_tcp,
	[SGEN_MPTCP] = &user_mptcp,
	[SGEN_SCTP] = &user_sctp,
};

int user_stream_join(struct user_stream *stream, struct sgen_run_state *run_state,
		     struct sgen_error *error)
{
	const struct sgen_settings *settings = &run_state->settings;
	bool byte_stream = sgen_protocol_of(settings)->byte_stream;
	const struct user_protocol *protocol = protocols[settings->protocol] ?: &user_datagrams;
	struct sgen_fsm *fsm = &stream->fsm;
	struct sgen_address local;
	struct sgen_path path;

	fsm->ops = payload_source_over(stream->mode->payload_source, &protocol->io);
	fsm->reconnect = &user_reconnect_ops;
	fsm->socket = &stream->socket.socket;
	fsm->receive_copy = receive_copy(stream->mode, settings);
	socket_peer(stream->socket.fd, &fsm->peer);
	if (protocol->begin)
		protocol->begin(stream);
	if (!run_state->joined && byte_stream && sgen_role_of(settings)->sends)
		stream->mode->send_copy = send_copy(stream, settings);
	path = find_path(stream, settings->protocol);
	if (sgen_run_state_join(run_state, fsm, &path, now_ns(), error))
		return error->code;
	if (run_state->plan.crafted && !socket_local(stream->socket.fd, &local))
		fsm->sender.address_sum = sgen_craft_address_sum(&local, &fsm->peer);
	sgen_fsm_describe(fsm, &fsm->stats);
	return 0;
}
