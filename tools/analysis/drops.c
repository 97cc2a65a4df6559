// SPDX-License-Identifier: GPL-2.0
/*
 * The ledger of losses.  A counter of drops counts others' packets too, so each
 * place has the least and the most that can be ours.  It is given the least, and
 * the network only what is left when every other place has had its most.
 */
#include <math.h>

#include "analysis/json_drivers.h"
#include "path.h"

#define MARKERS_A_STREAM 7
/* What else of sockgen's may pass a device: tokens, keep-alives, reports and their ACKs */
#define CHATTER_PACKETS 16
#define CHATTER_PACKETS_A_SECOND 4
#define CHATTER_PACKET_BYTES 128

/* The surest counters come first, in case they contradict each other. */
enum place {
	RECEIVER_SOCKET,
	REASSEMBLY,
	SENDER_QUEUE,
	SENDER_DEVICE,
	RECEIVER_DEVICE,
	NETWORK,
	UNATTRIBUTED, /* also for drops at an end that are none of the above */
	PLACES
};

struct window {
	const struct path *path;
	double sent;
	double received; /* duplicates too */
	double lost;
	double refused; /* dropped and counted, but sent again; until a place accounts for them */
	double frame_bytes;
	double chatter;
	bool whole; /* to every counter, a datagram is a packet */
	bool quiet; /* no counter that has drops saw more of others' than the chatter */
	bool watched; /* no drop at either end can have gone uncounted */
	double least[PLACES];
	double most[PLACES];
};

struct passage {
	double packets;
	double bytes;
};

static double within(double value, double most)
{
	return fmax(fmin(value, most), 0);
}

/* Others' packets are mostly small, so bytes often tell better than packets. */
static double ours_at_most(const struct window *window, struct passage passed)
{
	return fmin(passed.packets, floor(passed.bytes / window->frame_bytes));
}

static double less_refusals(struct window *window, double drops)
{
	double refused = fmin(drops, window->refused);

	window->refused -= refused;
	return drops - refused;
}

/* What went into a place, and is not among what came out, is ours for certain. */
static void book_sender_place(struct window *window, enum place place, double drops, double entered,
			      double passed)
{
	drops = less_refusals(window, drops);
	if (!window->whole) {
		window->most[UNATTRIBUTED] += drops * fmax(amount(window->path->sender->figures,
								  "gso_segments"),
							   1);
		return;
	}
	window->most[place] = drops;
	window->least[place] = within(entered - passed, drops);
	window->quiet &= !drops || passed + drops - entered <= window->chatter;
}

static bool is_veth(const struct hop *hop)
{
	return !strcmp(word(hop->device, "kind"), "veth");
}

static void book_sender(struct window *window)
{
	double queue_drops = 0, device_drops = 0, filtered = 0, backlog = 0, entered;
	const struct path *path = window->path;
	struct passage queue = {}, device = {};
	const struct hop *hop;

	for (hop = path->hops; hop < path->hops_end && hop->host == path->sender; hop++) {
		const json_t *root = qdisc_at(hop, "root");
		double packets = amount(hop->counters, "tx_packets");
		double bytes = amount(hop->counters, "tx_bytes");

		queue_drops += qdisc_count(root, "drops");
		backlog += amount(root, "backlog_packets");
		/* clsact has one counter for both directions. */
		filtered += qdisc_count(qdisc_at(hop, "ingress"), "drops");
		if (!hop->carrier)
			continue;
		queue.packets += root ? qdisc_count(root, "packets") : packets;
		queue.bytes += root ? qdisc_count(root, "bytes") : bytes;
		device.packets += packets;
		device.bytes += bytes;
		/* A veth counts what its peer drops. */
		if (!is_veth(hop))
			device_drops += amount(hop->counters, "tx_dropped") +
					amount(hop->counters, "tx_errors");
	}
	entered = window->sent - backlog;
	book_sender_place(window, SENDER_QUEUE, queue_drops, entered, ours_at_most(window, queue));
	entered -= window->most[SENDER_QUEUE];
	book_sender_place(window, SENDER_DEVICE, device_drops, entered,
			  ours_at_most(window, device));
	entered -= window->most[SENDER_DEVICE];
	window->most[UNATTRIBUTED] += fmax(less_refusals(window, filtered),
					   window->whole ? entered - device.packets : 0);
	window->watched &= device.packets > 0;
}

static void book_socket(struct window *window, const json_t *stack)
{
	const struct path *path = window->path;
	const json_t *sockets = path->receiver->sockets;
	double drops = amount(sockets, "drops"), others = 0;

	/* With very many streams, there is only the namespace's counter. */
	if (!has(sockets, "drops")) {
		drops = amount(stack, "udp_buffer_drops");
		others = fmax(amount(stack, "ip_delivered") - window->received - drops, 0);
		window->watched &= path->settings->protocol == SGEN_UDP;
	}
	if (path->settings->protocol != SGEN_UDP && !has(sockets, "drops"))
		return;
	/* A UDP socket counts a bad checksum as a drop too. */
	if (path->settings->protocol == SGEN_UDP && has(stack, "udp_buffer_drops"))
		drops = fmin(drops, amount(stack, "udp_buffer_drops"));
	others += amount(path->receiver->figures, "foreign") +
		  amount(path->receiver->figures, "untracked");
	window->quiet &= !drops || others <= window->chatter;
	window->most[RECEIVER_SOCKET] = drops;
	if (others <= window->chatter)
		window->least[RECEIVER_SOCKET] = fmax(drops - MARKERS_A_STREAM * path->streams, 0);
	/* A batch that is dropped counts as one. */
	if (path->settings->gro && drops)
		window->watched = false;
}

/* Only a datagram that had all its fragments, and was still not put together, is lost here. */
static void book_reassembly(struct window *window, const json_t *stack)
{
	double pieces = window->path->packing.packets;
	/* A send that was refused half-way has left fragments behind. */
	double strays = amount(window->path->sender->figures, "refused_sends") * (pieces - 1);
	double missing = window->sent * pieces + strays - amount(stack, "fragments_received");

	if (pieces <= 1 || missing < 0)
		return;
	window->least[REASSEMBLY] = within(window->sent - amount(stack, "reassembled") - missing,
					   amount(stack, "reassembly_failures"));
	window->most[REASSEMBLY] = window->least[REASSEMBLY];
	window->most[UNATTRIBUTED] += missing;
}

/* What came in, and was dropped by a firewall or a checksum, or was not counted */
static double dropped_inside(const struct window *window, const json_t *stack)
{
	const json_t *receiver = window->path->receiver->figures;
	double by_ip = amount(stack, "ip_received") - amount(stack, "ip_delivered") -
		       amount(stack, "ip_forwarded") - amount(stack, "fragments_received") +
		       amount(stack, "reassembled");
	double by_udp = amount(stack, "udp_errors") - amount(stack, "udp_buffer_drops");

	return fmax(by_ip, 0) + fmax(by_udp, amount(receiver, "corrupt")) +
	       amount(stack, "udp_no_port") + amount(receiver, "late");
}

/* A driver that is not in the table may count drops under any name of its own. */
static bool may_hide_drops(const struct hop *hop)
{
	if (driver_of(hop->device))
		return driver_count(hop->device, DRIVER_DROP_SIGNS);
	return json_is_true(json_object_get(hop->device, "ethernet_port")) &&
	       json_object_size(json_object_get(hop->device, "driver_counters"));
}

static void book_receiver(struct window *window)
{
	const struct path *path = window->path;
	const json_t *stack = json_object_get(path->receiver->facts, "stack");
	double inside = dropped_inside(window, stack), drops = 0, vague = 0, surplus;
	struct passage arrived = {};
	const struct hop *hop;

	book_socket(window, stack);
	book_reassembly(window, stack);
	surplus = -(window->received + window->most[RECEIVER_SOCKET] + inside);
	for (hop = path->hops; hop < path->hops_end; hop++) {
		double filtered = qdisc_count(qdisc_at(hop, "ingress"), "drops"), unplaced;

		if (hop->host != path->receiver)
			continue;
		drops += filtered;
		surplus -= filtered;
		if (!hop->carrier)
			continue;
		/* A veth's sender is told of these, and sends them again. */
		drops += is_veth(hop) ? less_refusals(window, receive_drops(hop)) :
					receive_drops(hop);
		surplus -= is_veth(hop) ? 0 : amount(hop->counters, "rx_dropped");
		unplaced = amount(hop->counters, "rx_errors") - wire_errors(hop);
		window->watched &= !may_hide_drops(hop);
		vague += fmax(unplaced - receive_drops(hop), 0);
		arrived.packets += amount(hop->counters, "rx_packets");
		arrived.bytes += amount(hop->counters, "rx_bytes");
	}
	/* Either others' traffic, or ours that was dropped without a count, as by XDP */
	surplus += ours_at_most(window, arrived);
	if (!window->whole ||
	    surplus <= ceil(window->chatter * fmin(CHATTER_PACKET_BYTES / window->frame_bytes, 1)))
		surplus = 0;
	window->most[UNATTRIBUTED] += inside + vague + surplus;
	window->most[window->whole ? RECEIVER_DEVICE : UNATTRIBUTED] += drops;
	if (window->whole && surplus <= window->chatter)
		window->least[RECEIVER_DEVICE] = fmax(drops - window->chatter, 0);
	window->quiet &= !drops || surplus <= window->chatter;
	/* Some drivers bring their counters up to date only every second or two. */
	window->watched &= has(stack, "ip_received") && arrived.packets >= window->received;
}

static bool is_whole(const struct path *path, double received)
{
	const json_t *stack = json_object_get(path->receiver->facts, "stack");

	/* A router may have cut them. */
	return path->packing.packets == 1 && amount(path->sender->figures, "gso_segments") <= 1 &&
	       amount(stack, "fragments_received") < fmax(received, 1);
}

static void open_seq_window(struct window *window, const struct path *path)
{
	const json_t *receiver = path->receiver->figures;
	double unique = floor(amount(receiver, "datagrams"));
	double seconds = amount(path->receiver->facts, "elapsed_ns") / NSEC_PER_SEC;

	*window = (struct window){
		.path = path,
		.lost = floor(amount(receiver, "lost")),
		.received = unique + amount(receiver, "duplicates"),
		.refused = amount(path->sender->figures, "refused_sends"),
		.frame_bytes = path->packing.last_bytes + ETHERNET_HEADER,
		.chatter = CHATTER_PACKETS + MARKERS_A_STREAM * path->streams +
			   ceil(CHATTER_PACKETS_A_SECOND * seconds),
		.whole = is_whole(path, unique),
		.quiet = true,
		.watched = strcmp(word(receiver, "device"), "lo"),
	};
	window->sent = unique + window->lost;
}

static void settle(const struct window *window, json_int_t shares[PLACES])
{
	double counted = 0, left = window->lost, share;
	enum place place;

	for (place = 0; place < PLACES; place++)
		counted += window->most[place];
	for (place = 0; place < NETWORK; place++) {
		share = window->least[place];
		/* Where the counters explain it all, a place has what the others cannot have. */
		if (window->quiet && counted >= window->lost)
			share = fmax(share, window->lost - (counted - window->most[place]));
		shares[place] = within(share, left);
		left -= shares[place];
	}
	shares[NETWORK] = window->watched && window->whole ? within(window->lost - counted, left) :
							     0;
	shares[UNATTRIBUTED] = left - shares[NETWORK];
}

json_t *place_losses(const struct path *path)
{
	json_int_t shares[PLACES];
	struct window window;

	if (!has(path->receiver->figures, "lost"))
		return NULL;
	open_seq_window(&window, path);
	book_sender(&window);
	book_receiver(&window);
	settle(&window, shares);
	return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "sender_queue",
			 shares[SENDER_QUEUE], "sender_device", shares[SENDER_DEVICE], "network",
			 shares[NETWORK], "receiver_device", shares[RECEIVER_DEVICE], "reassembly",
			 shares[REASSEMBLY], "receiver_socket", shares[RECEIVER_SOCKET],
			 "unattributed", shares[UNATTRIBUTED]);
}
