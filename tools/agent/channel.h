/* SPDX-License-Identifier: GPL-2.0 */
/* The control protocol's transport: a JSON object a line, with keep-alives */
#ifndef SGEN_AGENT_CHANNEL_H
#define SGEN_AGENT_CHANNEL_H

#include <jansson.h>
#include <pthread.h>

#include "lib/os.h"

#define CONTROL_PROTOCOL 1
#define CONTROL_PORT 5301
#define CONTROL_SILENCE_NS (15ULL * NSEC_PER_SEC)
/* A runner that will interrupt the link may ask its agent for up to this. */
#define SILENCE_ASKED_MAX_NS (60ULL * NSEC_PER_SEC)
#define CONTROL_SILENCE_LEAST_NS (2ULL * NSEC_PER_SEC)
/* The longest message to an agent, and from one */
#define REQUEST_LIMIT SZ_64K
#define ANSWER_LIMIT (128 * SZ_1M)

struct channel {
	int in;
	int out;
	size_t limit;
	u64 silence_ns;
	u64 cutoff_ns; /* no send waits beyond this */
	bool skips_chatter; /* such as a login script's, before the first message */

	u64 heard_ns;
	u64 spoke_ns;
	char *buffer;
	size_t len;
	size_t room;
	json_t *next;

	pthread_mutex_t sending;
	struct pinger *pinger;
};

void channel_init(struct channel *channel, int in, int out, size_t limit, u64 silence_ns);
/* Before closing: give the other end a moment to read the last words. */
void channel_linger(struct channel *channel);
void channel_close(struct channel *channel);
/* Likewise, but its descriptors stay open. */
void channel_free(struct channel *channel);

/* @message is used up. */
int channel_send(struct channel *channel, json_t *message, struct sgen_error *error);
/*
 * Keep the channel alive and read what has come, without blocking.  Returns 1 if
 * a message waits for channel_take().  Call it again by channel_due().
 */
int channel_tend(struct channel *channel, struct sgen_error *error);
json_t *channel_take(struct channel *channel);
u64 channel_due(const struct channel *channel);
/* Around work that cannot tend the channel: a thread keeps it alive, until @deadline_ns. */
void channel_begin_pings(struct channel *channel, u64 deadline_ns);
void channel_end_pings(struct channel *channel);
/*
 * Wait until @fd, if there is one, is readable (0), or a message waits (1).
 * Fails with -ETIME at the deadline, and with -EINTR on a signal.
 */
int channel_wait(struct channel *channel, int fd, u64 deadline_ns, struct sgen_error *error);

static inline bool is_message(const json_t *message, const char *type)
{
	return !strcmp(json_string_value(json_object_get(message, "type")) ?: "", type);
}

#endif
