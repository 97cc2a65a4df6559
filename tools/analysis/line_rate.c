// SPDX-License-Identifier: GPL-2.0
/* The most payload that the narrowest known link can carry */
#include "path.h"
#include "sizes.h"

/* Preamble, header, checksum and the gap between frames */
#define FRAME_OVERHEAD 38
#define FRAME_LEAST_PAYLOAD 46
#define VLAN_TAG 4
#define STACKING_MAX 8

#define IPV4_HEADER 20
#define IPV6_HEADER 40
#define IPV6_FRAGMENT_HEADER 8
#define FRAGMENT_STEP 8
#define MTU_LEAST 68
#define TCP_TIMESTAMPS 12
#define CHUNK_STEP 4

/* The sender's, since that is where packets are cut; 0 if it is not known */
static double find_mtu(const struct path *path, const struct host *end)
{
	double mtu = amount(end->snapshot->path_mtu) ?: INFINITY;
	const struct hop *hop;

	for (hop = path->hops; hop < path->hops_end; hop++)
		if (hop->host == end && amount(hop->device->mtu))
			mtu = fmin(mtu, amount(hop->device->mtu));
	return isfinite(mtu) && mtu >= MTU_LEAST ? mtu : 0;
}

static struct packing pack_segment(const struct path *path, const struct host *end, double ip,
				   double mtu)
{
	bool timestamps = !end->sockets->timestamps.present || end->sockets->timestamps.value;
	double headers = ip + path->protocol->header_len + (timestamps ? TCP_TIMESTAMPS : 0);
	double mss = amount(path->sender->result->mss) ?: fmax(mtu - headers, 0);

	return (struct packing){ mss, 1, .last_bytes = mss + headers };
}

/* Small messages share a packet.  Large ones are taken to fill theirs. */
static struct packing pack_chunks(const struct path *path, double ip, double mtu)
{
	const struct flow_result *sender = path->sender->result;
	double headers = ip + path->protocol->header_len, overhead = path->protocol->overhead;
	double most = CHUNK_STEP * floor((mtu - headers - overhead) / CHUNK_STEP);
	double data = fmin(fmin(amount(sender->size) ?: most, amount(sender->mss) ?: most), most);
	double chunk = overhead + CHUNK_STEP * ceil(data / CHUNK_STEP);
	double chunks = floor((mtu - headers) / chunk);

	if (data <= 0)
		return (struct packing){};
	return (struct packing){ chunks * data, 1, .last_bytes = headers + chunks * chunk };
}

static struct packing pack_size(const struct path *path, double size, double ip, double mtu)
{
	double carried = size + path->protocol->header_len, piece, packets;

	if (ip + carried <= mtu)
		return (struct packing){ size, 1, .last_bytes = ip + carried };

	ip += ip == IPV6_HEADER ? IPV6_FRAGMENT_HEADER : 0;
	piece = FRAGMENT_STEP * floor((mtu - ip) / FRAGMENT_STEP);
	/* Only the last fragment need not be a multiple of the step. */
	packets = 1 + ceil((carried - (mtu - ip)) / piece);
	return (struct packing){ size, packets, ip + piece, ip + carried - (packets - 1) * piece };
}

/* The mean size would hide the padding of the small ones, and the fragments of the large. */
static struct packing pack_mix(const struct path *path, double ip, double mtu)
{
	u64 *sent = sizes_count_sent(path->direction, path->settings), size;
	struct packing mean = {}, one;
	double count = 0;

	for (size = 1; size <= path->settings->size; size++) {
		if (!sent[size])
			continue;
		one = pack_size(path, size, ip, mtu);
		count += sent[size];
		mean.payload += one.payload * sent[size];
		mean.packets += one.packets * sent[size];
		mean.last_bytes += fmax(one.last_bytes, FRAME_LEAST_PAYLOAD) * sent[size];
		mean.full_bytes = one.full_bytes;
		mean.longest = fmax(mean.longest, fmax(one.full_bytes, one.last_bytes));
	}
	free(sent);
	mean.payload /= fmax(count, 1);
	mean.packets /= fmax(count, 1);
	mean.last_bytes /= fmax(count, 1);
	return mean;
}

static struct packing pack_datagram(const struct path *path, double ip, double mtu)
{
	double received = amount(path->receiver->result->datagrams);
	double size = amount(path->sender->result->size);

	if (path->settings->sizes.count && path->settings->size <= U16_MAX)
		return pack_mix(path, ip, mtu);
	if (!size && received)
		size = round(path->bytes / received);
	return pack_size(path, size, ip, mtu);
}

static const struct hop *upper_of(const struct path *path, const struct hop *lower)
{
	const struct hop *hop;

	for (hop = path->hops; lower->device->upper.chars && hop < path->hops_end; hop++)
		if (hop->host == lower->host &&
		    text_is(hop->device->name, lower->device->upper.chars))
			return hop;
	return NULL;
}

static bool is_a(const struct hop *hop, const char *kind)
{
	return hop && text_is(hop->device->kind, kind);
}

double wire_factor(const struct path *path, const struct hop *hop)
{
	const struct packing *packing = &path->packing;
	int copies = path->settings->checksum == SGEN_CHECKSUM_BAD ? 2 : 1;
	double tags = 0;
	int depth;

	for (depth = 0; hop && depth < STACKING_MAX; depth++, hop = upper_of(path, hop))
		tags += is_a(hop, "vlan") ? VLAN_TAG : amount(hop->device->encapsulation_bytes);
	return copies *
	       ((packing->packets - 1) * (packing->full_bytes + tags + FRAME_OVERHEAD) +
		fmax(packing->last_bytes + tags, FRAME_LEAST_PAYLOAD) + FRAME_OVERHEAD) /
	       packing->payload;
}

/* A veth or a tap claims a speed too, but nothing holds it to that. */
static double own_speed(const struct hop *hop)
{
	if (!hop->lowest || !hop->device->ethernet_port.value)
		return 0;
	return amount(hop->device->speed_bits_per_second);
}

/* Members of a bond that shared the traffic add up. */
static double link_speed(const struct path *path, const struct hop *port)
{
	const struct hop *bond = upper_of(path, port), *hop;
	double speed = 0;

	if (!is_a(bond, "bond") && !is_a(bond, "team"))
		return own_speed(port);
	for (hop = path->hops; hop < path->hops_end; hop++)
		if (upper_of(path, hop) == bond)
			speed += own_speed(hop);
	return speed;
}

void find_line_rate(struct path *path)
{
	const struct host *end = path->sender->snapshot->present ? path->sender : path->receiver;
	double ip = amount(end->snapshot->ip_version) == 6 ? IPV6_HEADER : IPV4_HEADER;
	double mtu = find_mtu(path, end), line_rate;
	const struct hop *hop;

	/* The devices that are known are those of the first subflow alone. */
	if (!mtu || path->protocol->multipath)
		return;
	if (path->protocol->messages)
		path->packing = pack_chunks(path, ip, mtu);
	else if (path->protocol->byte_stream)
		path->packing = pack_segment(path, end, ip, mtu);
	else
		path->packing = pack_datagram(path, ip, mtu);
	for (hop = path->hops; path->packing.payload && hop < path->hops_end; hop++) {
		if (!own_speed(hop))
			continue;
		line_rate = link_speed(path, hop) / wire_factor(path, hop);
		if (!path->narrowest || line_rate < path->line_rate) {
			path->line_rate = line_rate;
			path->narrowest = hop;
		}
	}
}
