// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "channel.h"
#include "core/units.h"

/* Often enough for any firewall to remember the connection */
#define PING_NS NSEC_PER_SEC
#define FIRST_ROOM 4096

struct pinger {
	struct channel *channel;
	u64 deadline_ns;
	int stop_fd;
	pthread_t thread;
};

void channel_init(struct channel *channel, int in, int out, size_t limit, u64 silence_ns)
{
	*channel = (struct channel){
		in, out, limit, silence_ns, SGEN_NEVER, .heard_ns = now_ns(), .spoke_ns = now_ns()
	};
	pthread_mutex_init(&channel->sending, NULL);
	fcntl(in, F_SETFL, fcntl(in, F_GETFL) | O_NONBLOCK);
	fcntl(out, F_SETFL, fcntl(out, F_GETFL) | O_NONBLOCK);
}

/* To close with unread input would reset the connection, and could undo them. */
void channel_linger(struct channel *channel)
{
	struct pollfd fd = { channel->in, POLLIN };
	u64 deadline = now_ns() + PING_NS;
	char unread[FIRST_ROOM];

	shutdown(channel->out, SHUT_WR);
	while (now_ns() < deadline && poll_until(&fd, 1, deadline) > 0 &&
	       read(channel->in, unread, sizeof(unread)) > 0)
		;
}

void channel_free(struct channel *channel)
{
	free(channel->buffer);
	json_decref(channel->next);
	*channel = (struct channel){ -1, -1 };
}

void channel_close(struct channel *channel)
{
	if (!channel->limit)
		return;
	channel_end_pings(channel);
	close(channel->in);
	if (channel->out != channel->in)
		close(channel->out);
	channel_free(channel);
}

static int put(const struct channel *channel, const char *text, size_t len)
{
	int sent = or_errno(send(channel->out, text, len, MSG_NOSIGNAL));

	return sent == -ENOTSOCK ? or_errno(write(channel->out, text, len)) : sent;
}

static int broken(int code, struct sgen_error *error)
{
	if (!code || code == -EPIPE || code == -ECONNRESET)
		return sgen_fail(error, -EPIPE, "the control connection was closed");
	return sgen_fail_errno(error, code, "the control connection failed");
}

static int await_room(const struct channel *channel)
{
	struct pollfd fds[] = { { channel->out, POLLOUT }, { interrupt_fd(), POLLIN } };
	u64 deadline = min(sgen_time_after(now_ns(), channel->silence_ns), channel->cutoff_ns);

	if (now_ns() >= deadline || !poll_until(fds, ARRAY_SIZE(fds), deadline))
		return -ETIMEDOUT;
	return fds[1].revents ? -EINTR : 0;
}

int channel_send(struct channel *channel, json_t *message, struct sgen_error *error)
{
	char *text = json_dumps(message, JSON_COMPACT);
	size_t len = strlen(text) + 1, done = 0;
	int sent = 0;

	json_decref(message);
	text[len - 1] = '\n';
	pthread_mutex_lock(&channel->sending);
	while (sent >= 0 && done < len) {
		sent = put(channel, text + done, len - done);
		if (sent == -EAGAIN)
			sent = await_room(channel);
		done += max(sent, 0);
	}
	pthread_mutex_unlock(&channel->sending);
	free(text);
	channel->spoke_ns = now_ns();
	return sent < 0 ? broken(sent, error) : 0;
}

/* It never waits for room, and a socket or pipe that has any takes the whole line. */
static void *send_pings(void *context)
{
	static const char ping[] = "{\"type\":\"ping\"}\n";
	struct pinger *pinger = context;
	struct channel *channel = pinger->channel;
	struct pollfd stop = { pinger->stop_fd, POLLIN }, room = { channel->out, POLLOUT };

	while (!poll_until(&stop, 1, now_ns() + PING_NS / 2) && now_ns() < pinger->deadline_ns) {
		pthread_mutex_lock(&channel->sending);
		if (poll_until(&room, 1, 0) > 0)
			put(channel, ping, strlen(ping));
		pthread_mutex_unlock(&channel->sending);
	}
	return NULL;
}

void channel_begin_pings(struct channel *channel, u64 deadline_ns)
{
	struct pinger *pinger = allocate(sizeof(*pinger));

	*pinger = (struct pinger){ channel, deadline_ns, eventfd(0, EFD_CLOEXEC) };
	if (pinger->stop_fd >= 0 && !pthread_create(&pinger->thread, NULL, send_pings, pinger)) {
		channel->pinger = pinger;
		return;
	}
	close(pinger->stop_fd);
	free(pinger);
}

void channel_end_pings(struct channel *channel)
{
	struct pinger *pinger = channel->pinger;

	if (!pinger)
		return;
	eventfd_write(pinger->stop_fd, 1);
	pthread_join(pinger->thread, NULL);
	close(pinger->stop_fd);
	free(pinger);
	channel->pinger = NULL;
}

/* Use up whole lines, until one is a message other than a ping. */
static int parse(struct channel *channel, size_t searched, struct sgen_error *error)
{
	char *end;

	while (!channel->next && channel->len > searched &&
	       (end = memchr(channel->buffer + searched, '\n', channel->len - searched))) {
		size_t len = end + 1 - channel->buffer;
		json_t *message = json_loadb(channel->buffer, len, JSON_REJECT_DUPLICATES, NULL);
		bool valid = json_is_string(json_object_get(message, "type"));

		channel->len -= len;
		memmove(channel->buffer, end + 1, channel->len);
		searched = 0;
		if (valid && !is_message(message, "ping"))
			channel->next = message;
		else
			json_decref(message);
		if (!valid && !channel->skips_chatter)
			return sgen_fail(error, -EPROTO,
					 "the other end does not speak sockgen's control protocol");
		channel->skips_chatter &= !valid;
	}
	return 0;
}

static int fill(struct channel *channel, struct sgen_error *error)
{
	size_t before = channel->len;
	int got;

	if (channel->len >= channel->limit)
		return sgen_fail(error, -EMSGSIZE, "a control message is longer than %zu bytes",
				 channel->limit);
	if (channel->len == channel->room) {
		channel->room = channel->room ? 2 * channel->room : FIRST_ROOM;
		channel->buffer = reallocate(channel->buffer, channel->room, 1);
	}
	got = or_errno(read(channel->in, channel->buffer + before, channel->room - before));
	if (got == -EAGAIN)
		return 0;
	if (got <= 0)
		return broken(got, error);
	channel->len += got;
	channel->heard_ns = now_ns();
	return parse(channel, before, error);
}

int channel_tend(struct channel *channel, struct sgen_error *error)
{
	char silence[SGEN_QUANTITY_TEXT];
	struct sgen_error unheeded;

	if (parse(channel, 0, error) || (!channel->next && fill(channel, error)))
		return error->code;
	if (channel->next)
		return 1;
	if (now_ns() >= sgen_time_after(channel->heard_ns, channel->silence_ns))
		return sgen_fail(error, -ETIMEDOUT, "nothing came on the control connection for %s",
				 sgen_quantity_format(SGEN_UNIT_TIME, channel->silence_ns,
						      silence));
	/* If this fails, reading will tell why, after any last words. */
	if (now_ns() >= channel->spoke_ns + PING_NS)
		channel_send(channel, json_pack("{s:s}", "type", "ping"), &unheeded);
	return 0;
}

json_t *channel_take(struct channel *channel)
{
	json_t *message = channel->next;

	channel->next = NULL;
	return message;
}

u64 channel_due(const struct channel *channel)
{
	return min(channel->spoke_ns + PING_NS,
		   sgen_time_after(channel->heard_ns, channel->silence_ns));
}

int channel_wait(struct channel *channel, int fd, u64 deadline_ns, struct sgen_error *error)
{
	struct pollfd fds[] = { { fd, POLLIN },
				{ interrupt_fd(), POLLIN },
				{ channel->in, POLLIN } };
	int waiting;

	for (;;) {
		waiting = channel_tend(channel, error);
		if (waiting)
			return waiting;
		if (fds[1].revents)
			return sgen_fail(error, -EINTR, "interrupted");
		if (now_ns() >= deadline_ns)
			return sgen_fail(error, -ETIME, "no control message came in time");
		if (fds[0].revents)
			return 0;
		poll_until(fds, ARRAY_SIZE(fds), min(deadline_ns, channel_due(channel)));
	}
}
