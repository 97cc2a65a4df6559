// SPDX-License-Identifier: GPL-2.0
/*
 * Drop accounting.  A counter of drops counts others' packets too, so each
 * place has the least and the most that can be ours.  It is given the least, and
 * the network only what is left when every other place has had its most.
 */
#include "host/drivers.h"
#include "path.h"
#include "reasons.h"

#define MARKERS_A_STREAM 7
/* What else of sockgen's may pass a device: tokens, keep-alives, reports and their ACKs */
#define CHATTER_PACKETS 16
#define CHATTER_PACKETS_A_SECOND 4
#define CHATTER_PACKET_BYTES 128

/* The surest counters come first, in case they contradict each other. */
enum place {
	RECEIVER_STACK,
	SENDER_STACK,
	RECEIVER_SOCKET,
	REASSEMBLY,
	SENDER_QUEUE,
	SENDER_DEVICE,
	RECEIVER_DEVICE,
	NETWORK,
	UNATTRIBUTED, /* also for drops at an end that are none of the above */
	PLACES
};

struct account {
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
static double ours_at_most(const struct account *account, struct passage passed)
{
	return fmin(passed.packets, floor(passed.bytes / account->frame_bytes));
}

static double less_refusals(struct account *account, double drops)
{
	double refused = fmin(drops, account->refused);

	account->refused -= refused;
	return drops - refused;
}

/* What went into a place, and is not among what came out, is ours for certain. */
static void book_sender_place(struct account *account, enum place place, double drops,
			      double entered, double passed)
{
	drops = less_refusals(account, drops);
	if (!account->whole) {
		account->most[UNATTRIBUTED] +=
			drops * fmax(amount(account->path->sender->result->gso_segments), 1);
		return;
	}
	account->most[place] = drops;
	account->least[place] = within(entered - passed, drops);
	account->quiet &= !drops || passed + drops - entered <= account->chatter;
}

static bool is_veth(const struct hop *hop)
{
	return text_is(hop->device->kind, "veth");
}

static void book_sender(struct account *account)
{
	double queue_drops = 0, device_drops = 0, filtered = 0, backlog = 0, entered;
	const struct path *path = account->path;
	struct passage queue = {}, device = {};
	const struct hop *hop;

	for (hop = path->hops; hop < path->hops_end && hop->host == path->sender; hop++) {
		const struct qdisc *root = qdisc_at(hop, "root");
		double packets = amount(hop->counters->tx_packets);
		double bytes = amount(hop->counters->tx_bytes);

		queue_drops += amount(root->counters.drops);
		backlog += amount(root->backlog_packets);
		/* clsact has one counter for both directions. */
		filtered += amount(qdisc_at(hop, "ingress")->counters.drops);
		if (!hop->lowest)
			continue;
		queue.packets += root->present ? amount(root->counters.packets) : packets;
		queue.bytes += root->present ? amount(root->counters.bytes) : bytes;
		device.packets += packets;
		device.bytes += bytes;
		/* A veth counts what its peer drops. */
		if (!is_veth(hop))
			device_drops += amount(hop->counters->tx_dropped) +
					amount(hop->counters->tx_errors);
	}
	entered = account->sent - backlog;
	book_sender_place(account, SENDER_QUEUE, queue_drops, entered,
			  ours_at_most(account, queue));
	entered -= account->most[SENDER_QUEUE];
	book_sender_place(account, SENDER_DEVICE, device_drops, entered,
			  ours_at_most(account, device));
	entered -= account->most[SENDER_DEVICE];
	account->most[UNATTRIBUTED] += fmax(less_refusals(account, filtered),
					    account->whole ? entered - device.packets : 0);
	account->watched &= device.packets > 0;
}

static void book_socket(struct account *account, const struct stack_counters *stack)
{
	const struct path *path = account->path;
	const struct socket_samples *sockets = path->receiver->sockets;
	double drops = amount(sockets->drops), others = 0;

	/* With very many streams, there is only the namespace's counter. */
	if (!sockets->drops.present) {
		drops = amount(stack->udp_buffer_drops);
		others = fmax(amount(stack->ip_delivered) - account->received - drops, 0);
		account->watched &= path->settings->protocol == SGEN_UDP;
	}
	if (path->settings->protocol != SGEN_UDP && !sockets->drops.present)
		return;
	/* A UDP socket counts a bad checksum as a drop too. */
	if (path->settings->protocol == SGEN_UDP && stack->udp_buffer_drops.present)
		drops = fmin(drops, amount(stack->udp_buffer_drops));
	others += amount(path->receiver->result->foreign) +
		  amount(path->receiver->result->untracked);
	account->quiet &= !drops || others <= account->chatter;
	account->most[RECEIVER_SOCKET] = drops;
	if (others <= account->chatter)
		account->least[RECEIVER_SOCKET] = fmax(drops - MARKERS_A_STREAM * path->streams, 0);
	/* A batch that is dropped counts as one. */
	if (path->settings->gro && drops)
		account->watched = false;
}

/* Only a datagram that had all its fragments, and was still not put together, is lost here. */
static void book_reassembly(struct account *account, const struct stack_counters *stack)
{
	double pieces = account->path->packing.packets;
	/* A send that was refused half-way has left fragments behind. */
	double strays = amount(account->path->sender->result->refused_sends) * (pieces - 1);
	double missing = account->sent * pieces + strays - amount(stack->fragments_received);

	if (pieces <= 1 || missing < 0)
		return;
	account->least[REASSEMBLY] = within(account->sent - amount(stack->reassembled) - missing,
					    amount(stack->reassembly_failures));
	account->most[REASSEMBLY] = account->least[REASSEMBLY];
	account->most[UNATTRIBUTED] += missing;
}

/* What came in, and was dropped by a firewall or a checksum, or was not counted */
static double dropped_inside(const struct account *account, const struct stack_counters *stack)
{
	const struct flow_result *receiver = account->path->receiver->result;
	double by_ip = amount(stack->ip_received) - amount(stack->ip_delivered) -
		       amount(stack->ip_forwarded) - amount(stack->fragments_received) +
		       amount(stack->reassembled);
	double by_udp = amount(stack->udp_errors) - amount(stack->udp_buffer_drops);

	return fmax(by_ip, 0) + fmax(by_udp, amount(receiver->corrupt)) +
	       amount(stack->udp_no_port) + amount(receiver->late);
}

/* A driver that is not in the table may count drops under any name of its own. */
static bool may_hide_drops(const struct hop *hop)
{
	if (driver_of(hop->device))
		return driver_count(hop->device, DRIVER_DROP_SIGNS);
	return hop->device->ethernet_port.value && hop->device->driver_counters.count;
}

static void book_receiver(struct account *account)
{
	const struct path *path = account->path;
	const struct stack_counters *stack = &path->receiver->snapshot->stack;
	double inside = dropped_inside(account, stack), drops = 0, vague = 0, surplus;
	struct passage arrived = {};
	const struct hop *hop;

	book_socket(account, stack);
	book_reassembly(account, stack);
	surplus = -(account->received + account->most[RECEIVER_SOCKET] + inside);
	for (hop = path->hops; hop < path->hops_end; hop++) {
		double filtered = amount(qdisc_at(hop, "ingress")->counters.drops), unplaced;

		if (hop->host != path->receiver)
			continue;
		drops += filtered;
		surplus -= filtered;
		if (!hop->lowest)
			continue;
		/* A veth's sender is told of these, and sends them again. */
		drops += is_veth(hop) ? less_refusals(account, receive_drops(hop)) :
					receive_drops(hop);
		surplus -= is_veth(hop) ? 0 : amount(hop->counters->rx_dropped);
		unplaced = amount(hop->counters->rx_errors) - wire_errors(hop);
		account->watched &= !may_hide_drops(hop);
		vague += fmax(unplaced - receive_drops(hop), 0);
		arrived.packets += amount(hop->counters->rx_packets);
		arrived.bytes += amount(hop->counters->rx_bytes);
	}
	/* Either others' traffic, or ours that was dropped without a count, as by XDP */
	surplus += ours_at_most(account, arrived);
	if (!account->whole ||
	    surplus <=
		    ceil(account->chatter * fmin(CHATTER_PACKET_BYTES / account->frame_bytes, 1)))
		surplus = 0;
	account->most[UNATTRIBUTED] += inside + vague + surplus;
	account->most[account->whole ? RECEIVER_DEVICE : UNATTRIBUTED] += drops;
	if (account->whole && surplus <= account->chatter)
		account->least[RECEIVER_DEVICE] = fmax(drops - account->chatter, 0);
	account->quiet &= !drops || surplus <= account->chatter;
	/* Some drivers bring their counters up to date only every second or two. */
	account->watched &= stack->ip_received.present && arrived.packets >= account->received;
}

static double traced_in(const struct host *end, enum reason_place place)
{
	const struct count_map_entry *entry;
	double packets = 0;

	for_each_item(entry, &end->snapshot->drop_reasons)
		if (reason_traits(text_of(entry->key))->place == place)
			packets += amount(entry->value);
	return packets;
}

/* These are ours for certain, and what no counter could place may be among them. */
static void book_traced(struct account *account, enum place place, double packets)
{
	double unplaced = fmax(packets - account->most[place], 0);

	account->least[place] = fmax(account->least[place], packets);
	account->most[place] += unplaced;
	account->most[UNATTRIBUTED] = fmax(account->most[UNATTRIBUTED] - unplaced, 0);
}

/* A drop that the sender was told of is no loss.  Over veth, that includes a full backlog. */
static void book_reasons(struct account *account)
{
	const struct host *sender = account->path->sender, *receiver = account->path->receiver;
	double refused = amount(sender->result->refused_sends) *
			 fmax(amount(sender->result->gso_segments), 1);
	double in_stack = traced_in(sender, IN_STACK), in_queue = traced_in(sender, IN_QUEUE);

	book_traced(account, SENDER_STACK, in_stack - refused);
	book_traced(account, SENDER_QUEUE, in_queue - refused);
	book_traced(account, RECEIVER_DEVICE,
		    traced_in(receiver, IN_DEVICE) - fmax(refused - in_stack - in_queue, 0));
	book_traced(account, RECEIVER_STACK, traced_in(receiver, IN_STACK));
	book_traced(account, RECEIVER_SOCKET, traced_in(receiver, IN_SOCKET));
}

static struct integer if_traced(const struct host *end, s64 share)
{
	return end->snapshot->drop_reasons.present ? integer_of(share) : (struct integer){};
}

static bool is_whole(const struct path *path, double received)
{
	const struct stack_counters *stack = &path->receiver->snapshot->stack;

	/* The counters have the decoys too. */
	if (path->settings->checksum == SGEN_CHECKSUM_BAD)
		return false;
	/* A router may have cut them. */
	return path->packing.packets == 1 && amount(path->sender->result->gso_segments) <= 1 &&
	       amount(stack->fragments_received) < fmax(received, 1);
}

static void open_account(struct account *account, const struct path *path)
{
	const struct flow_result *receiver = path->receiver->result;
	const struct sgen_sizes *sizes = &path->settings->sizes;
	double unique = floor(amount(receiver->datagrams));
	double seconds = amount(path->receiver->snapshot->elapsed_ns) / NSEC_PER_SEC;

	*account = (struct account){
		.path = path,
		.lost = floor(amount(receiver->lost)),
		.received = unique + amount(receiver->duplicates),
		.refused = amount(path->sender->result->refused_sends),
		.frame_bytes = (sizes->count ? sizes->smallest : path->packing.last_bytes) +
			       ETHERNET_HEADER,
		.chatter = CHATTER_PACKETS + MARKERS_A_STREAM * path->streams +
			   ceil(CHATTER_PACKETS_A_SECOND * seconds),
		.whole = is_whole(path, unique),
		.quiet = true,
		.watched = !text_is(receiver->device, "lo"),
	};
	account->sent = unique + account->lost;
}

static void settle(const struct account *account, s64 shares[PLACES])
{
	double counted = 0, left = account->lost, share;
	enum place place;

	for (place = 0; place < PLACES; place++)
		counted += account->most[place];
	for (place = 0; place < NETWORK; place++) {
		share = account->least[place];
		/* Where the counters explain it all, a place has what the others cannot have. */
		if (account->quiet && counted >= account->lost)
			share = fmax(share, account->lost - (counted - account->most[place]));
		shares[place] = within(share, left);
		left -= shares[place];
	}
	shares[NETWORK] = account->watched && account->whole ?
				  within(account->lost - counted, left) :
				  0;
	shares[UNATTRIBUTED] = left - shares[NETWORK];
}

struct drops account_for_drops(const struct path *path)
{
	struct account account;
	s64 shares[PLACES];

	if (!path->receiver->result->lost.present)
		return (struct drops){};
	open_account(&account, path);
	book_sender(&account);
	book_receiver(&account);
	book_reasons(&account);
	settle(&account, shares);
	return (struct drops){
		.present = true,
		.sender_stack = if_traced(path->sender, shares[SENDER_STACK]),
		.sender_queue = integer_of(shares[SENDER_QUEUE]),
		.sender_device = integer_of(shares[SENDER_DEVICE]),
		.network = integer_of(shares[NETWORK]),
		.receiver_device = integer_of(shares[RECEIVER_DEVICE]),
		.reassembly = integer_of(shares[REASSEMBLY]),
		.receiver_stack = if_traced(path->receiver, shares[RECEIVER_STACK]),
		.receiver_socket = integer_of(shares[RECEIVER_SOCKET]),
		.unattributed = integer_of(shares[UNATTRIBUTED]),
	};
}
