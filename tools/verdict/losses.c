// SPDX-License-Identifier: GPL-2.0
/*
 * The ledger of losses.  A counter of drops counts others' packets too, so each
 * place has the least and the most that can be ours.  It is given the least, and
 * the network only what is left when every other place has had its most.
 */
#include <math.h>

#include "probe/drivers.h"
#include "scene.h"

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

struct ledger {
	const struct scene *scene;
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
static double ours_at_most(const struct ledger *ledger, struct passage passed)
{
	return fmin(passed.packets, floor(passed.bytes / ledger->frame_bytes));
}

static double less_refusals(struct ledger *ledger, double drops)
{
	double refused = fmin(drops, ledger->refused);

	ledger->refused -= refused;
	return drops - refused;
}

/* What went into a place, and is not among what came out, is ours for certain. */
static void book_sender_place(struct ledger *ledger, enum place place, double drops, double entered,
			      double passed)
{
	drops = less_refusals(ledger, drops);
	if (!ledger->whole) {
		ledger->most[UNATTRIBUTED] += drops * fmax(amount(ledger->scene->sender->figures,
								  "gso_segments"),
							   1);
		return;
	}
	ledger->most[place] = drops;
	ledger->least[place] = within(entered - passed, drops);
	ledger->quiet &= !drops || passed + drops - entered <= ledger->chatter;
}

static bool is_veth(const struct hop *hop)
{
	return !strcmp(word(hop->device, "kind"), "veth");
}

static void book_sender(struct ledger *ledger)
{
	double queue_drops = 0, device_drops = 0, filtered = 0, backlog = 0, entered;
	const struct scene *scene = ledger->scene;
	struct passage queue = {}, device = {};
	const struct hop *hop;

	for (hop = scene->hops; hop < scene->hops_end && hop->site == scene->sender; hop++) {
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
	entered = ledger->sent - backlog;
	book_sender_place(ledger, SENDER_QUEUE, queue_drops, entered, ours_at_most(ledger, queue));
	entered -= ledger->most[SENDER_QUEUE];
	book_sender_place(ledger, SENDER_DEVICE, device_drops, entered,
			  ours_at_most(ledger, device));
	entered -= ledger->most[SENDER_DEVICE];
	ledger->most[UNATTRIBUTED] += fmax(less_refusals(ledger, filtered),
					   ledger->whole ? entered - device.packets : 0);
	ledger->watched &= device.packets > 0;
}

static void book_socket(struct ledger *ledger, const json_t *stack)
{
	const struct scene *scene = ledger->scene;
	const json_t *sockets = scene->receiver->sockets;
	double drops = amount(sockets, "drops"), others = 0;

	/* With very many streams, there is only the namespace's counter. */
	if (!has(sockets, "drops")) {
		drops = amount(stack, "udp_buffer_drops");
		others = fmax(amount(stack, "ip_delivered") - ledger->received - drops, 0);
		ledger->watched &= scene->settings->protocol == SGEN_UDP;
	}
	if (scene->settings->protocol != SGEN_UDP && !has(sockets, "drops"))
		return;
	/* A UDP socket counts a bad checksum as a drop too. */
	if (scene->settings->protocol == SGEN_UDP && has(stack, "udp_buffer_drops"))
		drops = fmin(drops, amount(stack, "udp_buffer_drops"));
	others += amount(scene->receiver->figures, "foreign") +
		  amount(scene->receiver->figures, "untracked");
	ledger->quiet &= !drops || others <= ledger->chatter;
	ledger->most[RECEIVER_SOCKET] = drops;
	if (others <= ledger->chatter)
		ledger->least[RECEIVER_SOCKET] = fmax(drops - MARKERS_A_STREAM * scene->streams, 0);
	/* A batch that is dropped counts as one. */
	if (scene->settings->gro && drops)
		ledger->watched = false;
}

/* Only a datagram that had all its fragments, and was still not put together, is lost here. */
static void book_reassembly(struct ledger *ledger, const json_t *stack)
{
	double pieces = ledger->scene->packing.packets;
	/* A send that was refused half-way has left fragments behind. */
	double strays = amount(ledger->scene->sender->figures, "refused_sends") * (pieces - 1);
	double missing = ledger->sent * pieces + strays - amount(stack, "fragments_received");

	if (pieces <= 1 || missing < 0)
		return;
	ledger->least[REASSEMBLY] = within(ledger->sent - amount(stack, "reassembled") - missing,
					   amount(stack, "reassembly_failures"));
	ledger->most[REASSEMBLY] = ledger->least[REASSEMBLY];
	ledger->most[UNATTRIBUTED] += missing;
}

/* What came in, and was dropped by a firewall or a checksum, or was not counted */
static double dropped_inside(const struct ledger *ledger, const json_t *stack)
{
	const json_t *receiver = ledger->scene->receiver->figures;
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

static void book_receiver(struct ledger *ledger)
{
	const struct scene *scene = ledger->scene;
	const json_t *stack = json_object_get(scene->receiver->facts, "stack");
	double inside = dropped_inside(ledger, stack), drops = 0, vague = 0, surplus;
	struct passage arrived = {};
	const struct hop *hop;

	book_socket(ledger, stack);
	book_reassembly(ledger, stack);
	surplus = -(ledger->received + ledger->most[RECEIVER_SOCKET] + inside);
	for (hop = scene->hops; hop < scene->hops_end; hop++) {
		double filtered = qdisc_count(qdisc_at(hop, "ingress"), "drops"), unplaced;

		if (hop->site != scene->receiver)
			continue;
		drops += filtered;
		surplus -= filtered;
		if (!hop->carrier)
			continue;
		/* A veth's sender is told of these, and sends them again. */
		drops += is_veth(hop) ? less_refusals(ledger, receive_drops(hop)) :
					receive_drops(hop);
		surplus -= is_veth(hop) ? 0 : amount(hop->counters, "rx_dropped");
		unplaced = amount(hop->counters, "rx_errors") - wire_errors(hop);
		ledger->watched &= !may_hide_drops(hop);
		vague += fmax(unplaced - receive_drops(hop), 0);
		arrived.packets += amount(hop->counters, "rx_packets");
		arrived.bytes += amount(hop->counters, "rx_bytes");
	}
	/* Either others' traffic, or ours that was dropped without a count, as by XDP */
	surplus += ours_at_most(ledger, arrived);
	if (!ledger->whole ||
	    surplus <= ceil(ledger->chatter * fmin(CHATTER_PACKET_BYTES / ledger->frame_bytes, 1)))
		surplus = 0;
	ledger->most[UNATTRIBUTED] += inside + vague + surplus;
	ledger->most[ledger->whole ? RECEIVER_DEVICE : UNATTRIBUTED] += drops;
	if (ledger->whole && surplus <= ledger->chatter)
		ledger->least[RECEIVER_DEVICE] = fmax(drops - ledger->chatter, 0);
	ledger->quiet &= !drops || surplus <= ledger->chatter;
	/* Some drivers bring their counters up to date only every second or two. */
	ledger->watched &= has(stack, "ip_received") && arrived.packets >= ledger->received;
}

static bool is_whole(const struct scene *scene, double received)
{
	const json_t *stack = json_object_get(scene->receiver->facts, "stack");

	/* A router may have cut them. */
	return scene->packing.packets == 1 && amount(scene->sender->figures, "gso_segments") <= 1 &&
	       amount(stack, "fragments_received") < fmax(received, 1);
}

static void open_ledger(struct ledger *ledger, const struct scene *scene)
{
	const json_t *receiver = scene->receiver->figures;
	double unique = floor(amount(receiver, "datagrams"));
	double seconds = amount(scene->receiver->facts, "elapsed_ns") / NSEC_PER_SEC;

	*ledger = (struct ledger){
		.scene = scene,
		.lost = floor(amount(receiver, "lost")),
		.received = unique + amount(receiver, "duplicates"),
		.refused = amount(scene->sender->figures, "refused_sends"),
		.frame_bytes = scene->packing.last_bytes + ETHERNET_HEADER,
		.chatter = CHATTER_PACKETS + MARKERS_A_STREAM * scene->streams +
			   ceil(CHATTER_PACKETS_A_SECOND * seconds),
		.whole = is_whole(scene, unique),
		.quiet = true,
		.watched = strcmp(word(receiver, "device"), "lo"),
	};
	ledger->sent = unique + ledger->lost;
}

static void settle(const struct ledger *ledger, json_int_t shares[PLACES])
{
	double counted = 0, left = ledger->lost, share;
	enum place place;

	for (place = 0; place < PLACES; place++)
		counted += ledger->most[place];
	for (place = 0; place < NETWORK; place++) {
		share = ledger->least[place];
		/* Where the counters explain it all, a place has what the others cannot have. */
		if (ledger->quiet && counted >= ledger->lost)
			share = fmax(share, ledger->lost - (counted - ledger->most[place]));
		shares[place] = within(share, left);
		left -= shares[place];
	}
	shares[NETWORK] = ledger->watched && ledger->whole ? within(ledger->lost - counted, left) :
							     0;
	shares[UNATTRIBUTED] = left - shares[NETWORK];
}

json_t *place_losses(const struct scene *scene)
{
	json_int_t shares[PLACES];
	struct ledger ledger;

	if (!has(scene->receiver->figures, "lost"))
		return NULL;
	open_ledger(&ledger, scene);
	book_sender(&ledger);
	book_receiver(&ledger);
	settle(&ledger, shares);
	return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "sender_queue",
			 shares[SENDER_QUEUE], "sender_device", shares[SENDER_DEVICE], "network",
			 shares[NETWORK], "receiver_device", shares[RECEIVER_DEVICE], "reassembly",
			 shares[REASSEMBLY], "receiver_socket", shares[RECEIVER_SOCKET],
			 "unattributed", shares[UNATTRIBUTED]);
}
