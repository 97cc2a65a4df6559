// SPDX-License-Identifier: GPL-2.0
/* Packets that were too large for a device on their way */
#include "host/drivers.h"
#include "rules.h"

/* A datagram's last fragment may still fit, and can be up to half of it. */
#define TAKEN_MOST 0.75

static const char advice[] =
	"give both ends of the link the same MTU, or send smaller packets (-l, --mss)";

/* A veth's sender is told of each drop, so there they are not losses. */
static double undelivered(const struct path *path)
{
	return missing_packets(path) + amount(path->sender->result->refused_sends);
}

static bool explains_loss(const struct path *path, double drops)
{
	return drops && 2 * drops >= undelivered(path) &&
	       (loss_holds_back(path) || sender_was_refused(path));
}

/* Many NICs take frames beyond their MTU, so a difference alone proves nothing. */
static bool turned_them_away(const struct path *path, const struct hop *hop)
{
	const struct flow_result *sender = path->sender->result;
	double drops = fmax(driver_count(hop->device, DRIVER_OVERSIZE_FRAMES),
			    amount(hop->counters->rx_length_errors));

	if (explains_loss(path, drops))
		return true;
	/* Without such a count, nothing may have arrived, not even at the device. */
	return path->receiver->result->present && !path->bytes &&
	       amount(hop->counters->rx_bytes) <
		       TAKEN_MOST * (amount(sender->bytes) +
				     amount(sender->refused_sends) * path->packing.payload);
}

static const struct hop *senders_device(const struct path *path)
{
	return path->hops_end > path->hops && path->hops->host == path->sender ? path->hops : NULL;
}

struct finding mtu_mismatch(const struct path *path)
{
	const struct packing *packing = &path->packing;
	double packet = packing->longest ?: fmax(packing->full_bytes, packing->last_bytes);
	const struct hop *first = senders_device(path), *hop;
	double mtu, oversize;

	for (hop = path->hops; hop < path->hops_end; hop++) {
		if (hop->host == path->sender || !hop->lowest)
			continue;
		mtu = amount(hop->device->mtu);
		if (first && mtu && packet > mtu && turned_them_away(path, hop))
			return blame("mtu", advice,
				     "%.64s has MTU %.0f and %.64s has MTU %.0f, so packets of %.0f bytes were dropped",
				     hop_title(first).text, amount(first->device->mtu),
				     hop_title(hop).text, mtu, packet);
		/* Where our packets fit, those may be someone else's; but not if ours all went. */
		oversize = driver_count(hop->device, DRIVER_OVERSIZE_FRAMES);
		if ((!first || !path->bytes) && explains_loss(path, oversize))
			return blame("mtu", advice,
				     "%.64s has MTU %.0f, and dropped %.0f frames as too long",
				     hop_title(hop).text, mtu, oversize);
	}
	return no_finding;
}
