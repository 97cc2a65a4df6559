/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes a test's data sockets.  The local host opens them all, and each proves
 * with a cookie from the control connection that it belongs to the test.
 */
#ifndef SGEN_AGENT_RENDEZVOUS_H
#define SGEN_AGENT_RENDEZVOUS_H

#include "channel.h"
#include "dial.h"

#define COOKIE_SIZE 16

struct port_range {
	u16 first;
	u16 last;
};

#define DEFAULT_DATA_PORTS ((struct port_range){ 5302, 5365 })

/* On top of each deadline in the set-up: the kernel is slow with many sockets on a port. */
static inline u64 rendezvous_allowance_ns(const struct sgen_settings *settings)
{
	return settings->streams * 10 * NSEC_PER_MSEC;
}

/* The remote host calls these two.  `listen` gets the first port of @ports that is free. */
int rendezvous_listen(struct sgen_settings *settings, struct port_range ports,
		      struct sockets *listener, struct sgen_error *error);
/* Take the streams from @listener, and close it unless subflows need it.  @client may be NULL. */
int rendezvous_gather(const struct sgen_settings *settings, const u8 *cookie,
		      const struct sgen_address *client, struct sockets *listener,
		      struct sockets *sockets, struct channel *channel, struct sgen_error *error);

/* For `reconnect`: hand on the listener, and set `accept_from` to the host that proves itself. */
int rendezvous_admit(struct sgen_settings *settings, const u8 *cookie,
		     const struct sgen_address *client, struct sockets *listener,
		     struct sockets *sockets, struct channel *channel, struct sgen_error *error);

/* The local host calls these two.  With `reconnect`, it makes only one connection. */
int rendezvous_connect(const struct sgen_settings *settings, const u8 *cookie,
		       struct sockets *sockets, struct sgen_error *error);
/*
 * Datagrams get lost, so call this again and again until the remote host is ready.
 * @answered has a flag for each stream, false at first.
 */
int rendezvous_insist(const struct sgen_settings *settings, const u8 *cookie,
		      const struct sockets *sockets, bool *answered, struct sgen_error *error);

#endif
