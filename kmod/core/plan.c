// SPDX-License-Identifier: GPL-2.0
#include "plan.h"
#include "sockets.h"
#include "unique.h"

/* Beyond this, a larger call on a byte stream saves nothing more. */
#define STREAM_SIZE_UNPACED SZ_256K
/* Several must fit the default send buffer, to keep the path busy. */
#define MESSAGE_SIZE_UNPACED SZ_64K
#define STREAM_SIZE_LEAST 64
#define STREAM_PACED_CALLS_PER_SECOND 100
#define BATCHED_CALLS_PER_SECOND 1000
#define PACED_DOORBELLS_PER_SECOND 50000

#define ASSUMED_MTU 1280
#define LEAST_MTU 128

static int check_scope(const struct sgen_settings *settings, enum sgen_setting_id id,
		       struct sgen_error *error)
{
	const struct sgen_address *address = sgen_setting_value(settings, id);

	if (!sgen_address_needs_scope(address) || *address->scope || address->ifindex ||
	    *settings->device)
		return 0;
	return sgen_fail(error, -EINVAL,
			 "%s: a link-local address needs its scope, as in [fe80::1%%eth0]:5001",
			 sgen_setting_table[id].name);
}

static int check_endpoints(const struct sgen_settings *settings, struct sgen_error *error)
{
	const struct sgen_role_traits *role = sgen_role_of(settings);
	const struct sgen_address *connect = &settings->connect;
	const struct sgen_address *listen = &settings->listen;
	const struct sgen_address *bind = &settings->bind;
	bool to_group = sgen_address_is_multicast(connect);
	bool on_group = sgen_address_is_multicast(listen);

	if (!connect->family && !listen->family)
		return sgen_fail(error, -EDESTADDRREQ, "set one of connect, listen and fds");
	if (connect->family && listen->family)
		return sgen_fail(error, -EINVAL,
				 "both connect and listen are set; make one 'none'");
	if (listen->family && bind->family)
		return sgen_fail(error, -EINVAL,
				 "bind goes with connect; listen has its own address");
	if (connect->family && settings->persist)
		return sgen_fail(error, -EINVAL, "persist is for a listener");
	if (bind->family > SGEN_FAMILY_ANY && bind->family != connect->family)
		return sgen_fail(error, -EINVAL,
				 "bind and connect are of different address families");
	if (bind->port && bind->port + settings->streams - 1 > U16_MAX)
		return sgen_fail(error, -ERANGE,
				 "bind: %llu streams from port %u go past port 65535",
				 settings->streams, bind->port);
	if ((to_group || on_group) && sgen_protocol_of(settings)->connects)
		return sgen_fail(error, -EINVAL, "only udp can use a multicast address");
	if ((role->receives && to_group) || (role->sends && on_group))
		return sgen_fail(error, -EINVAL,
				 "a sender connects to a multicast group, and a sink listens on it");
	if (check_scope(settings, SGEN_SETTING_connect, error) ||
	    check_scope(settings, SGEN_SETTING_listen, error))
		return error->code;
	return check_scope(settings, SGEN_SETTING_bind, error);
}

static u32 trailer_size(const struct sgen_settings *settings)
{
	return settings->checksum == SGEN_CHECKSUM_ZERO ? SGEN_TRAILER_SIZE : 0;
}

/* A datagram without any payload */
static u32 bare_datagram(const struct sgen_settings *settings)
{
	return sgen_header_table[settings->header].len + trailer_size(settings);
}

/* The smallest datagram that holds the header, and what the payload needs after that */
static u32 least_datagram(const struct sgen_settings *settings)
{
	return bare_datagram(settings) +
	       (settings->payload == SGEN_PAYLOAD_UNIQUE ? SGEN_TAG_LEAST : 0);
}

u32 sgen_keyed_datagram(const struct sgen_settings *settings)
{
	return bare_datagram(settings) +
	       (settings->payload == SGEN_PAYLOAD_UNIQUE ? SGEN_TAG_SIZE : 0);
}

bool sgen_counts_by_size(const struct sgen_settings *settings)
{
	return settings->sizes.count && !sgen_protocol_of(settings)->byte_stream &&
	       !sgen_initiates(settings) && settings->header != SGEN_HEADER_NONE;
}

static int check_datagram_size(const struct sgen_settings *settings, const char *name, u64 size,
			       bool ipv6, struct sgen_error *error)
{
	u32 most = ipv6 ? SGEN_UDP_IPV6_MAX : SGEN_UDP_IPV4_MAX;
	u64 smallest = settings->sizes.count ? settings->sizes.smallest : size;
	u32 least = sgen_header_table[settings->header].len;

	if (size > most)
		return sgen_fail(error, -EMSGSIZE,
				 "%s %llu is above %u, the largest datagram over %s", name, size,
				 most, ipv6 ? "IPv6" : "IPv4");
	if (smallest < least)
		return sgen_fail(error, -EINVAL, "%s %llu cannot hold the %u-byte header%s", name,
				 smallest, least,
				 sgen_is_rr(settings) ? "" : "; raise it, or set header none");
	if (smallest < bare_datagram(settings))
		return sgen_fail(error, -EINVAL, "%s %llu is too small; checksum zero needs %u",
				 name, smallest, bare_datagram(settings));
	/* Among several sizes, its number vouches for the length of one that is too small. */
	if (size < least_datagram(settings))
		return sgen_fail(error, -EINVAL, "%s %llu is too small; payload unique needs %u",
				 name, size, least_datagram(settings));
	return 0;
}

/* One too short for a header borrows from the one before, if that can spare it. */
static int check_last_datagram(const struct sgen_settings *settings, u64 size,
			       struct sgen_error *error)
{
	u32 least = least_datagram(settings);
	u64 whole, rest;

	if (settings->bytes == SGEN_NEVER)
		return 0;
	if (settings->sizes.count && size < 2 * least)
		return sgen_fail(error, -EINVAL,
				 "bytes needs a size of at least %u among the several; use count",
				 2 * least);
	if (settings->sizes.count && settings->verify && settings->payload != SGEN_PAYLOAD_UNIQUE)
		return sgen_fail(error, -EINVAL,
				 "bytes cuts the last of several sizes short, which verify would take for damage; use count, or payload unique");
	whole = div64_u64_rem(settings->bytes, size, &rest);
	if (rest && rest < least && whole < settings->count && (!whole || size + rest < 2 * least))
		return sgen_fail(error, -EINVAL,
				 "bytes %llu cannot be cut into datagrams that hold the %u-byte header%s",
				 settings->bytes, sgen_header_table[settings->header].len,
				 settings->payload == SGEN_PAYLOAD_UNIQUE ? " and a payload" : "");
	return 0;
}

static int check_role(const struct sgen_settings *settings, struct sgen_error *error)
{
	const struct sgen_protocol *protocol = sgen_protocol_of(settings);

	if (!sgen_initiates(settings) && settings->rate)
		return sgen_fail(error, -EINVAL,
				 "rate is for a sender; this end takes all that comes");
	if (!sgen_initiates(settings) && protocol->byte_stream && settings->count != SGEN_NEVER)
		return sgen_fail(error, -EINVAL,
				 "count is for a %s sender; this end can count only bytes",
				 protocol->name);
	if (*settings->file && sgen_role_of(settings)->receives)
		return sgen_fail(error, -EINVAL, "file is for the role send");
	if (*settings->file && settings->verify)
		return sgen_fail(error, -EINVAL,
				 "verify checks against payload, so cannot go with file");
	if (settings->payload == SGEN_PAYLOAD_UNIQUE && !protocol->byte_stream &&
	    settings->header == SGEN_HEADER_NONE)
		return sgen_fail(error, -EINVAL, "payload unique needs a header in each datagram");
	if (!sgen_is_rr(settings) && settings->depth > 1)
		return sgen_fail(error, -EINVAL, "depth is for round trips");
	if (!sgen_is_rr(settings))
		return 0;
	if (settings->gso != 1 || settings->gro || settings->cork)
		return sgen_fail(error, -EINVAL, "gso, gro and cork do not go with round trips");
	if (settings->bytes != SGEN_NEVER)
		return sgen_fail(error, -EINVAL,
				 "round trips are limited by count or duration, not by bytes");
	if (!protocol->byte_stream && settings->header == SGEN_HEADER_NONE)
		return sgen_fail(error, -EINVAL,
				 "datagram round trips need a header, to match replies by");
	return 0;
}

static int check_reconnect(const struct sgen_settings *settings, bool adopted,
			   struct sgen_error *error)
{
	const struct sgen_role_traits *role = sgen_role_of(settings);

	if (settings->accept_from.family && (!settings->reconnect || role->initiates))
		return sgen_fail(error, -EINVAL, "accept_from is for a replier with reconnect");
	if (!settings->reconnect)
		return 0;
	if (!role->reconnecting)
		return sgen_fail(error, -EINVAL, "reconnect is for round trips");
	if (settings->depth > 1)
		return sgen_fail(error, -EINVAL, "depth does not go with reconnect");
	if (role->initiates && (adopted || settings->listen.family))
		return sgen_fail(error, -EINVAL,
				 "a requester with reconnect takes connect, not listen or fds");
	if (!role->initiates && settings->connect.family)
		return sgen_fail(error, -EINVAL,
				 "a replier with reconnect takes listen, not connect");
	if (settings->bind.port)
		return sgen_fail(error, -EINVAL,
				 "reconnect needs a new port each time, so bind cannot have one");
	if (settings->payload == SGEN_PAYLOAD_UNIQUE)
		return sgen_fail(error, -EINVAL, "payload unique does not go with reconnect");
	return 0;
}

static int check_datapath(const struct sgen_settings *settings, struct sgen_error *error)
{
	const char *name = sgen_datapath_name(settings->datapath);

	if (settings->datapath == SGEN_DATAPATH_SOCKET)
		return 0;
	if (sgen_is_rr(settings))
		return sgen_fail(error, -EINVAL,
				 "datapath %s is for senders and sinks, not for round trips", name);
	if (sgen_role_of(settings)->sends && settings->gso != 1)
		return sgen_fail(error, -EINVAL, "gso needs datapath socket, not %s", name);
	if (sgen_role_of(settings)->receives && settings->busy_poll)
		return sgen_fail(error, -EINVAL,
				 "busy_poll needs datapath socket; %s counts in softirq", name);
	return 0;
}

static int check_crafting(const struct sgen_settings *settings, struct sgen_error *error)
{
	bool frags = settings->frags != SGEN_AUTO, several = settings->sizes.count;
	bool sends = sgen_role_of(settings)->sends;

	if (sgen_is_rr(settings) && (several || frags || settings->checksum))
		return sgen_fail(error, -EINVAL,
				 "several sizes, frags and checksum do not go with round trips");
	if (*settings->file && (several || frags))
		return sgen_fail(error, -EINVAL, "several sizes and frags do not go with file");
	if (sends && several && settings->gso != 1)
		return sgen_fail(error, -EINVAL,
				 "gso needs one size, since its segments are equal");
	if (sends && frags && settings->zerocopy == SGEN_ZEROCOPY_OFF)
		return sgen_fail(error, -EINVAL,
				 "frags needs zerocopy, since a copy would join them");
	if (settings->checksum != SGEN_CHECKSUM_BAD)
		return 0;
	if (sends && settings->datapath != SGEN_DATAPATH_DRIVER)
		return sgen_fail(error, -EINVAL,
				 "checksum bad needs datapath driver at the sender");
	if (settings->header != SGEN_HEADER_PKTGEN)
		return sgen_fail(error, -EINVAL, "checksum bad needs header pktgen");
	return 0;
}

int sgen_settings_check(const struct sgen_settings *settings, bool adopted,
			struct sgen_error *error)
{
	bool ipv6 = settings->connect.family != SGEN_FAMILY_IPV4;
	unsigned int id;
	u64 size;
	int err;

	for (id = 0; id < SGEN_SETTINGS; id++) {
		const struct sgen_setting *setting = &sgen_setting_table[id];

		if (!sgen_setting_is_set(settings, id))
			continue;
		if (!sgen_setting_applies(settings->protocol, id))
			return sgen_fail(error, -EINVAL, "%s does not apply to %s", setting->name,
					 sgen_protocol_name(settings->protocol));
		if (adopted && sgen_setting_makes_sockets(id))
			return sgen_fail(error, -EINVAL,
					 "%s cannot be applied to the sockets in fds",
					 setting->name);
	}
	err = check_reconnect(settings, adopted, error);
	if (!err && !adopted)
		err = check_endpoints(settings, error);
	if (err)
		return err;
	err = check_role(settings, error)	      ?:
		      check_datapath(settings, error) ?:
							check_crafting(settings, error);
	if (!err && sgen_counts_by_size(settings))
		return check_datagram_size(settings, "size", settings->size, ipv6, error);
	if (err || sgen_protocol_of(settings)->byte_stream || !sgen_role_of(settings)->sends)
		return err;

	/* Where the path will decide, assume the best of it. */
	size = settings->size == SGEN_AUTO ? SGEN_UDP_IPV4_MAX : settings->size;
	if (sgen_is_rr(settings) && settings->reply_size != SGEN_AUTO)
		err = check_datagram_size(settings, "reply_size", settings->reply_size, ipv6,
					  error);
	if (!err)
		err = check_datagram_size(settings, "size", size, ipv6, error);
	return err ?: check_last_datagram(settings, size, error);
}

/* The largest datagram payload that needs no fragmenting */
static u32 unfragmented(const struct sgen_settings *settings, const struct sgen_path *path)
{
	const struct sgen_protocol *protocol = sgen_protocol_of(settings);
	u32 room = clamp_t(u32, path->mtu ?: ASSUMED_MTU, LEAST_MTU, U16_MAX) -
		   (path->ipv6 ? 40 : 20) - protocol->overhead;

	return protocol->fragments ? room : min(room, path->max_payload);
}

static u64 bytes_per_call(u64 rate, const struct sgen_settings *settings, u32 calls_per_second)
{
	return div64_u64(rate, 8 * settings->streams * calls_per_second);
}

static u32 choose_size(const struct sgen_settings *settings, const struct sgen_path *path)
{
	bool byte_stream = sgen_protocol_of(settings)->byte_stream;
	u32 most = STREAM_SIZE_UNPACED;

	if (settings->sizes.count)
		return sgen_sizes_over(&settings->sizes, path->ipv6)->largest;
	if (settings->size != SGEN_AUTO)
		return settings->size;
	if (sgen_is_rr(settings))
		return byte_stream ? 1 : sgen_keyed_datagram(settings);
	if (!byte_stream)
		return unfragmented(settings, path);
	if (sgen_protocol_of(settings)->messages)
		most = clamp_t(u32, path->max_payload / 2, STREAM_SIZE_LEAST, MESSAGE_SIZE_UNPACED);
	if (!settings->rate || (settings->rate & SGEN_RATE_PPS))
		return most;
	return clamp_t(u64, bytes_per_call(settings->rate, settings, STREAM_PACED_CALLS_PER_SECOND),
		       STREAM_SIZE_LEAST, most);
}

static void choose_segments(struct sgen_plan *plan, const struct sgen_settings *settings,
			    const struct sgen_path *path)
{
	u64 segments = settings->gso;

	plan->gso = segments != 1 && plan->size <= unfragmented(settings, path);
	if (!plan->gso)
		segments = SGEN_AUTO;
	if (segments == SGEN_AUTO && plan->rate)
		segments = div64_u64(bytes_per_call(plan->rate, settings, BATCHED_CALLS_PER_SECOND),
				     plan->size);
	segments = min_t(u64, segments, SGEN_UDP_IPV4_MAX / plan->size);
	plan->segments = max_t(u64,
			       min_t(u64, segments,
				     plan->gso ? path->max_segments : path->max_messages),
			       1);
	plan->gso &= plan->segments > 1;
}

static void choose_doorbell_batch(struct sgen_plan *plan, const struct sgen_settings *settings)
{
	u64 packets = settings->batch;

	if (plan->rate)
		packets = div64_u64(bytes_per_call(plan->rate, settings,
						   PACED_DOORBELLS_PER_SECOND),
				    plan->size);
	plan->segments = clamp_t(u64, packets, 1, settings->batch);
}

static u64 product_or(u64 a, u64 b, u64 most)
{
	u64 product;

	return check_mul_overflow(a, b, &product) ? most : min(product, most);
}

static void choose_limits(struct sgen_plan *plan, const struct sgen_settings *settings,
			  const struct sgen_path *path)
{
	u64 counted = product_or(settings->count, plan->size, SGEN_NEVER);

	if (plan->sizes && settings->count != SGEN_NEVER) {
		u64 each = div64_u64(settings->count, settings->streams);

		plan->count = settings->count;
		if (product_or(sgen_sizes_bytes(plan->sizes, each), settings->streams,
			       SGEN_NEVER - 1) < plan->bytes)
			plan->bytes_end = SGEN_END_COUNT;
	} else if (counted < plan->bytes) {
		plan->bytes = counted;
		plan->bytes_end = SGEN_END_COUNT;
	}
	if (*settings->file && path->file_size <= plan->bytes) {
		plan->bytes = path->file_size;
		plan->bytes_end = SGEN_END_FILE;
	}
	if (settings->duration == SGEN_AUTO && plan->bytes == SGEN_NEVER &&
	    settings->count == SGEN_NEVER)
		plan->duration_ns = SGEN_DEFAULT_DURATION_NS;
	plan->paces_messages = plan->sizes && (plan->rate & SGEN_RATE_PPS);
	if (plan->rate & SGEN_RATE_PPS)
		plan->rate = product_or(plan->rate & ~SGEN_RATE_PPS, 8ULL * plan->size,
					SGEN_RATE_MAX);
}

int sgen_plan_make(struct sgen_plan *plan, const struct sgen_settings *settings,
		   const struct sgen_path *path, struct sgen_error *error)
{
	const struct sgen_protocol *protocol = sgen_protocol_of(settings);
	const struct sgen_role_traits *role = sgen_role_of(settings);
	u32 size = choose_size(settings, path);

	*plan = (struct sgen_plan){
		.role = *role,
		.datagrams = !protocol->byte_stream,
		.connects = protocol->connects,
		.unique = settings->payload == SGEN_PAYLOAD_UNIQUE && !*settings->file,
		.least_size = least_datagram(settings),
		.trailer = trailer_size(settings),
		.frags = settings->frags == SGEN_AUTO ? 0 : settings->frags,
		.sizes = settings->sizes.count ? sgen_sizes_over(&settings->sizes, path->ipv6) :
						 NULL,
		.count = SGEN_NEVER,
		.segments = 1,
		.read_size = role->sends ? STREAM_SIZE_UNPACED : size,
		.shared_size = protocol->byte_stream && !protocol->messages ?
				       SGEN_SHARED_CALL_BYTES :
				       0,
		.request_size = size,
		.reply_size = settings->reply_size == SGEN_AUTO ? size : settings->reply_size,
		.rate = settings->rate,
		.duration_ns = settings->duration == SGEN_AUTO ? SGEN_NEVER : settings->duration,
		.bytes = settings->bytes,
		.bytes_end = SGEN_END_BYTES,
	};
	if (settings->reconnect) {
		plan->role.workload = role->reconnecting;
		plan->socket_options = sgen_socket_options(settings);
	}
	plan->size = role->replies ? plan->reply_size : size;
	plan->header = &sgen_header_table[plan->datagrams ? settings->header : SGEN_HEADER_NONE];
	if (!role->sends)
		return 0;

	plan->crafted = plan->frags || settings->checksum || (plan->sizes && plan->datagrams);
	if (!plan->size)
		return sgen_fail(error, -EMSGSIZE, "this path has no room for a payload");
	if (protocol->messages && plan->size > path->max_payload)
		return sgen_fail(error, -EMSGSIZE,
				 "a message of %u bytes does not fit %s's send buffer of %u; raise sndbuf",
				 plan->size, protocol->acronym, path->max_payload);
	if (plan->datagrams && !protocol->fragments && plan->size > unfragmented(settings, path))
		return sgen_fail(error, -EMSGSIZE,
				 "size %u is above %u, the most that %s carries on this path",
				 plan->size, unfragmented(settings, path), protocol->name);
	if (plan->datagrams &&
	    (check_datagram_size(settings, "size", plan->size, path->ipv6, error) ||
	     check_last_datagram(settings, plan->size, error)))
		return error->code;
	if (role->initiates)
		choose_limits(plan, settings, path);
	if (settings->datapath == SGEN_DATAPATH_DRIVER)
		choose_doorbell_batch(plan, settings);
	else if (plan->datagrams && !role->receives && !plan->sizes)
		choose_segments(plan, settings, path);
	return 0;
}

u64 sgen_plan_offset(const struct sgen_plan *plan, u32 index, u32 streams)
{
	u32 unit = plan->datagrams || plan->bytes_end == SGEN_END_COUNT ? plan->size : 1;
	u64 units, odd_bytes, each, odd_units;

	index = min(index, streams);
	units = div64_u64_rem(plan->bytes, unit, &odd_bytes);
	each = div64_u64_rem(units, streams, &odd_units);
	return (each * index + min_t(u64, index, odd_units)) * unit + (index ? odd_bytes : 0);
}

u64 sgen_plan_share(const struct sgen_plan *plan, u32 index, u32 streams)
{
	u64 counted = SGEN_NEVER, each, odd;

	if (plan->sizes && plan->count != SGEN_NEVER) {
		each = div64_u64_rem(plan->count, streams, &odd);
		counted = index < streams ? sgen_sizes_bytes(plan->sizes, each + (index < odd)) : 0;
	}
	if (plan->bytes == SGEN_NEVER)
		return counted;
	return min(counted, sgen_plan_offset(plan, index + 1, streams) -
				    sgen_plan_offset(plan, index, streams));
}
